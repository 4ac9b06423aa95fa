// Tasks and their events, in A2A's JSON.
import type { StepStatus } from "../../rules/status.ts";
import type { ServedMessage, ServedTask } from "../../store/served.ts";
import type { Standing } from "../tasks/standing.ts";

type Ids = Pick<ServedTask, "id" | "contextId">;

export function stateName(state: Standing["state"]): string {
  return `TASK_STATE_${state.toUpperCase().replace("-", "_")}`;
}

/** What is undefined is left out of the JSON. */
export function taskJson(
  task: Ids,
  standing: Standing,
  history: ServedMessage[],
  withArtifacts = true,
) {
  return {
    id: task.id,
    contextId: task.contextId,
    status: statusJson(task, standing),
    artifacts: withArtifacts ? artifactsOf(standing) : undefined,
    history:
      history.length === 0
        ? undefined
        : history.map(({ messageId, kind, text }) =>
            messageJson(task, messageId, kind === "question" ? "ROLE_AGENT" : "ROLE_USER", [
              { text },
            ]),
          ),
    metadata: standing.run ?? undefined,
  };
}

export function stepEvent(task: Ids, { at }: Standing, step: StepStatus) {
  const text = `Step ${step.id} is ${step.state}.${step.reason ? ` ${step.reason}` : ""}`;
  const message = messageJson(task, `${task.id}-${at}-${step.id}-${step.state}`, "ROLE_AGENT", [
    { text },
  ]);
  const status = { state: stateName("working"), message, timestamp: new Date(at).toISOString() };
  return {
    statusUpdate: { taskId: task.id, contextId: task.contextId, status, metadata: { step } },
  };
}

export function statusEvent(task: Ids, standing: Standing) {
  const [status, metadata] = [statusJson(task, standing), standing.run ?? undefined];
  return { statusUpdate: { taskId: task.id, contextId: task.contextId, status, metadata } };
}

export function artifactEvents({ id, contextId }: Ids, standing: Standing) {
  return artifactsOf(standing).map((artifact) => ({
    artifactUpdate: { taskId: id, contextId, artifact, lastChunk: true },
  }));
}

function statusJson(task: Ids, { state, text, questions, at }: Standing) {
  const parts = [
    { text },
    ...(questions.length > 0 ? [{ data: { questions }, mediaType: "application/json" }] : []),
  ];
  const message = messageJson(task, `${task.id}-${at}-${state}`, "ROLE_AGENT", parts);
  return { state: stateName(state), message, timestamp: new Date(at).toISOString() };
}

function artifactsOf({ run, receipts }: Standing) {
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

function messageJson({ id, contextId }: Ids, messageId: string, role: string, parts: object[]) {
  return { messageId, taskId: id, contextId, role, parts };
}
