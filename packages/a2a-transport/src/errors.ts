export type TransportErrorKind =
  | "invalid_argument"
  | "protocol"
  | "remote_agent"
  | "unavailable"
  | "deadline_exceeded"
  | "canceled"
  | "response_too_large";

/**
 * The error thrown by every failed call. Its message is one short line with no credentials, safe to
 * log or show.
 */
export class TransportError extends Error {
  override readonly name = "TransportError";
  readonly kind: TransportErrorKind;
  /** The task that the call was about, if it was known by then. */
  taskId?: string;
  /** The HTTP status, if the peer sent one. */
  status?: number;
  /** The JSON-RPC error code, if the peer sent one. */
  code?: number;

  constructor(
    kind: TransportErrorKind,
    message: string,
    details: { taskId?: string; status?: number; code?: number; cause?: unknown } = {},
  ) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.kind = kind;
    this.taskId = details.taskId;
    this.status = details.status;
    this.code = details.code;
  }
}

export const invalid = (message: string) => new TransportError("invalid_argument", message);

/**
 * A protocol error. `behavior` completes the sentence "The peer …", and must hold none of the
 * peer's own text. For the same reason there is no `cause`: a parser's error may quote the peer.
 */
export const violation = (behavior: string) =>
  new TransportError("protocol", `The peer ${behavior}.`);

export const tooLarge = (what: string, maxBytes: number) =>
  new TransportError("response_too_large", `The peer sent ${what} of more than ${maxBytes} bytes.`);

export function requireByteLimit(name: string, bytes: number): void {
  if (!Number.isSafeInteger(bytes) || bytes <= 0)
    throw invalid(`${name} must be a positive whole number.`);
}
