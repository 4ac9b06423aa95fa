// State changes and agents' evidence, logged in A2A's own types.
import { Message, type Part, Role, TaskState, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import type { AttemptFact, Recorded } from "../rules/facts.ts";
import type { StepState } from "../rules/step-state.ts";
import type { Database } from "./database.ts";

/** A2A has no state for a task that nobody has been given, so the log keeps proctor's own name beside its. */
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

export function logStateChange(db: Database, run: string, step: string, state: StepState, at: number): void {
  const event = TaskStatusUpdateEvent.toJSON({
    contextId: run,
    taskId: step,
    status: { state: TASK_STATES[state], message: undefined, timestamp: new Date(at).toISOString() },
    metadata: { stepState: state },
  });
  db.run(INSERT, run, step, "status-update", JSON.stringify(event));
}

export function logEvidence(db: Database, run: string, fact: Recorded<AttemptFact>, evidence: object): void {
  const part: Part = {
    content: { $case: "data", value: evidence },
    mediaType: "application/json",
    filename: "",
    metadata: undefined,
  };
  const message = Message.toJSON({
    messageId: `${run}-${fact.seq}`,
    contextId: run,
    taskId: fact.step,
    role: Role.ROLE_AGENT,
    parts: [part],
    metadata: { attempt: fact.attempt },
    extensions: [],
    referenceTaskIds: [],
  });
  db.run(INSERT, run, fact.step, "message", JSON.stringify(message));
}
