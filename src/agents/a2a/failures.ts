// Classifies why a remote agent's attempt failed. Only task states, HTTP statuses and error kinds
// decide this, never the agent's wording.
import { TaskState } from "@a2a-js/sdk";
import { TransportError } from "@proctor/a2a-transport";
import type { AgentFailure } from "../../rules/claims.ts";

/** Ends an attempt with the failure that it carries. */
export class AttemptError extends Error implements AgentFailure {
  readonly kind: AgentFailure["kind"];

  constructor(kind: AgentFailure["kind"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

/** The error for an answer that proctor refuses to use. `reason` completes the message. */
export const badAnswer = (reason: string, options?: ErrorOptions) =>
  new AttemptError("crashed", `The agent's answer was refused: ${reason}`, options);

/** JSON-RPC's "method not found", and A2A's "version not supported". */
const WRONG_PROTOCOL_CODES = [-32601, -32009];

export function isWrongProtocol({ code }: TransportError): boolean {
  return WRONG_PROTOCOL_CODES.includes(code ?? 0);
}

/** Whether `error` could be a server's answer to a kind of call that it does not support. */
export function mayBeUnsupported({ kind, status }: TransportError): boolean {
  if ([401, 403, 429].includes(status ?? 0)) return false;
  return kind === "remote_agent" || kind === "protocol" || status === 500 || status === 501;
}

/** Converts an error from a remote call to a failure. Any other error is rethrown. */
export function failureOfError(error: unknown): AgentFailure {
  if (error instanceof AttemptError) return { kind: error.kind, message: error.message };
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

/**
 * The failure that a task's final state means, if any. `statusText` is the agent's last message.
 */
export function failureOfState(state: TaskState, statusText: string): AgentFailure | null {
  const failure = (kind: AgentFailure["kind"], what: string): AgentFailure => ({
    kind,
    message: statusText ? `${what}: ${statusText}` : `${what}, and gave no reason.`,
    ...(statusText === "" && { silent: true }),
  });
  switch (state) {
    case TaskState.TASK_STATE_COMPLETED:
    case TaskState.TASK_STATE_INPUT_REQUIRED:
      return null;
    case TaskState.TASK_STATE_AUTH_REQUIRED:
      return failure("bad-key", "The agent wants authentication");
    case TaskState.TASK_STATE_CANCELED:
      // A cancellation is not the step's fault. "overloaded" also pauses the agent, so a server
      // that is shutting down is not asked again at once.
      return failure("overloaded", "The agent's server canceled the task");
    case TaskState.TASK_STATE_REJECTED:
      return failure("crashed", "The agent rejected the task");
    default:
      return failure("crashed", "The agent failed");
  }
}
