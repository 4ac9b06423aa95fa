// Tasks and their events, in A2A's JSON.
import { proofText } from "../../rules/proof-summary.ts";
import type { StepStatus } from "../../rules/status.ts";
import type { ServedMessage, ServedTask } from "../../store/served.ts";
import type { TaskSnapshot } from "../tasks/snapshot.ts";

type TaskIds = Pick<ServedTask, "id" | "contextId">;

export function stateName(state: TaskSnapshot["state"]): string {
  return `TASK_STATE_${state.toUpperCase().replace("-", "_")}`;
}

/** A task in A2A's JSON. Fields that are undefined are left out when it is serialised. */
export function taskJson(
  task: TaskIds,
  snapshot: TaskSnapshot,
  history: ServedMessage[],
  withArtifacts = true,
) {
  return {
    id: task.id,
    contextId: task.contextId,
    status: statusJson(task, snapshot),
    artifacts: withArtifacts ? artifactsOf(snapshot) : undefined,
    history:
      history.length === 0
        ? undefined
        : history.map(({ messageId, kind, text }) =>
            messageJson(task, messageId, kind === "question" ? "ROLE_AGENT" : "ROLE_USER", [
              { text },
            ]),
          ),
    metadata: snapshot.run ?? undefined,
  };
}

export function stepEvent(task: TaskIds, { at }: TaskSnapshot, step: StepStatus) {
  const proof = step.proof ? ` (${proofText(step)})` : "";
  const text = `Step ${step.id} is ${step.state}${proof}.${step.reason ? ` ${step.reason}` : ""}`;
  const message = messageJson(task, `${task.id}-${at}-${step.id}-${step.state}`, "ROLE_AGENT", [
    { text },
  ]);
  const status = { state: stateName("working"), message, timestamp: new Date(at).toISOString() };
  return {
    statusUpdate: { taskId: task.id, contextId: task.contextId, status, metadata: { step } },
  };
}

export function statusEvent(task: TaskIds, snapshot: TaskSnapshot) {
  const [status, metadata] = [statusJson(task, snapshot), snapshot.run ?? undefined];
  return { statusUpdate: { taskId: task.id, contextId: task.contextId, status, metadata } };
}

export function artifactEvents({ id, contextId }: TaskIds, snapshot: TaskSnapshot) {
  return artifactsOf(snapshot).map((artifact) => ({
    artifactUpdate: { taskId: id, contextId, artifact, lastChunk: true },
  }));
}

function statusJson(task: TaskIds, { state, text, questions, at }: TaskSnapshot) {
  const parts = [
    { text },
    ...(questions.length > 0 ? [{ data: { questions }, mediaType: "application/json" }] : []),
  ];
  const message = messageJson(task, `${task.id}-${at}-${state}`, "ROLE_AGENT", parts);
  return { state: stateName(state), message, timestamp: new Date(at).toISOString() };
}

function artifactsOf({ run, receipts }: TaskSnapshot) {
  if (!run || receipts.length === 0) return [];
  const data = { branch: run.branch, base: run.base, tip: run.tip, receipts };
  const description = "What was verified on each commit that landed.";
  return [
    {
      artifactId: "receipts",
      name: "receipts",
      description,
      parts: [{ data, mediaType: "application/json" }],
    },
  ];
}

function messageJson({ id, contextId }: TaskIds, messageId: string, role: string, parts: object[]) {
  return { messageId, taskId: id, contextId, role, parts };
}
