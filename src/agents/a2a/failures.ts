// Whose fault it is that an exchange ended. Only states, statuses and kinds decide, never the agent's wording.
import { TaskState } from "@a2a-js/sdk";
import { TransportError } from "@proctor/a2a-transport";
import type { AgentFailure } from "../../rules/claims.ts";

/** Ends an attempt with the failure that it carries. */
export class Fault extends Error implements AgentFailure {
  readonly kind: AgentFailure["kind"];

  constructor(kind: AgentFailure["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The agent's answer cannot be taken, and `cause` says why. */
export const badAnswer = (cause: string) =>
  new Fault("crashed", `The agent's answer was refused: ${cause}`);

/** Throws `error` if it is proctor's own. */
export function failureOfError(error: unknown): AgentFailure {
  if (error instanceof Fault) return { kind: error.kind, message: error.message };
  if (!(error instanceof TransportError)) throw error;
  const failure = (kind: AgentFailure["kind"], what: string) => ({
    kind,
    message: `${what}: ${error.message}`,
  });
  if (error.status === 401 || error.status === 403)
    return failure("bad-key", "The agent refused the token");
  if (error.status === 429) return failure("usage-limit", "The agent has reached a usage limit");
  if (error.kind === "unavailable") return failure("overloaded", "The agent is out of reach");
  if (error.kind === "canceled") return failure("overloaded", "The call to the agent was canceled");
  if (error.kind === "invalid_argument") return failure("unusable", "The agent cannot be called");
  return failure(
    "crashed",
    error.kind === "remote_agent" ? "The agent failed" : "The agent's reply was refused",
  );
}

/** `words` are the agent's own, from the task's last status. */
export function failureOfState(state: TaskState, words: string): AgentFailure | null {
  const failure = (kind: AgentFailure["kind"], what: string) => ({
    kind,
    message: words ? `${what}: ${words}` : `${what}, and gave no reason.`,
  });
  switch (state) {
    case TaskState.TASK_STATE_COMPLETED:
    case TaskState.TASK_STATE_INPUT_REQUIRED:
      return null;
    case TaskState.TASK_STATE_AUTH_REQUIRED:
      return failure("bad-key", "The agent wants authentication");
    case TaskState.TASK_STATE_CANCELED:
      // Not the step's doing. The rest keeps a server that is shutting down from being asked again at once.
      return failure("overloaded", "The agent's server canceled the task");
    case TaskState.TASK_STATE_REJECTED:
      return failure("crashed", "The agent rejected the task");
    default:
      return failure("crashed", "The agent failed");
  }
}
