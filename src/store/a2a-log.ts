// State changes and agents' evidence, logged in A2A's own types.
import { Message, type Part, Role, TaskState, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import type { EvidenceMessage } from "../rules/claims.ts";
import type { Attempt } from "../rules/state.ts";
import type { StepState } from "../rules/step-state.ts";
import type { Database } from "./database.ts";

/**
 * The A2A state for each state of a step. A2A has fewer states, so the log also keeps proctor's own
 * name.
 */
export const TASK_STATES: Record<StepState, TaskState> = {
  pending: TaskState.TASK_STATE_SUBMITTED,
  submitted: TaskState.TASK_STATE_SUBMITTED,
  working: TaskState.TASK_STATE_WORKING,
  "input-required": TaskState.TASK_STATE_INPUT_REQUIRED,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  canceled: TaskState.TASK_STATE_CANCELED,
  skipped: TaskState.TASK_STATE_CANCELED,
};

const INSERT = "INSERT INTO a2a_messages (context_id, task_id, kind, body) VALUES (?, ?, ?, ?)";

export function logStateChange(
  db: Database,
  run: string,
  step: string,
  state: StepState,
  at: number,
): void {
  const event = TaskStatusUpdateEvent.toJSON({
    contextId: run,
    taskId: step,
    status: {
      state: TASK_STATES[state],
      message: undefined,
      timestamp: new Date(at).toISOString(),
    },
    metadata: { stepState: state },
  });
  db.run(INSERT, run, step, "status-update", JSON.stringify(event));
}

type Sender = Pick<Attempt, "step" | "number">;

/**
 * Logs an agent's evidence. `via` says whether it came in the agent's closing report, or through
 * the socket while the agent worked.
 */
export function logEvidence(
  db: Database,
  run: string,
  from: Sender,
  via: "report" | "socket",
  evidence: EvidenceMessage,
): void {
  const part: Part = {
    content: { $case: "data", value: evidence.data },
    mediaType: "application/json",
    filename: "",
    metadata: undefined,
  };
  const message = Message.toJSON({
    messageId: evidence.messageId,
    contextId: run,
    taskId: from.step,
    role: Role.ROLE_AGENT,
    parts: [part],
    metadata: { attempt: from.number, via },
    extensions: [],
    referenceTaskIds: [],
  });
  db.run(INSERT, run, from.step, "message", JSON.stringify(message));
}

/** What an attempt sent through the socket, oldest first. */
export function sentEvidence(db: Database, run: string, from: Sender): EvidenceMessage[] {
  const rows = db.all<{ body: string }>(
    `SELECT body FROM a2a_messages WHERE context_id = ? AND task_id = ? AND kind = 'message'
       AND body ->> '$.metadata.attempt' = ? AND body ->> '$.metadata.via' = 'socket' ORDER BY seq`,
    ...[run, from.step, from.number],
  );
  return rows.map(({ body }) => {
    const { messageId, parts } = Message.fromJSON(JSON.parse(body));
    return { messageId, data: parts[0]?.content?.value };
  });
}
