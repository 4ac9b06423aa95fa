import { logIgnored } from "../debug.ts";
import { UserError } from "../errors.ts";

export type ForgeFailure =
  /** The token is missing, expired or revoked. */
  | "unauthorized"
  /** The token's user may not do this. */
  | "forbidden"
  | "not-found"
  /** Nothing was done. Ask again at `retryAt`. */
  | "rate-limited"
  /** The forge is down or out of reach, and nothing was done. Ask again later. */
  | "unavailable"
  /** A write got no clear answer, and may have succeeded. Look for it before repeating it. */
  | "uncertain"
  /** The forge will not accept this request. */
  | "refused"
  /** The answer is malformed or too large. */
  | "unreadable";

export class ForgeError extends UserError {
  readonly kind: ForgeFailure;
  /** When a rate limit ends, in milliseconds since 1970. */
  readonly retryAt: number | undefined;

  constructor(kind: ForgeFailure, message: string, retryAt?: number) {
    super(message);
    this.kind = kind;
    this.retryAt = retryAt;
  }
}

/** A handler for `promise.catch` that gives null for the named failures, and throws the rest. */
export function nullIf(...kinds: ForgeFailure[]): (error: unknown) => null {
  return (error) => {
    if (!(error instanceof ForgeError && kinds.includes(error.kind))) throw error;
    logIgnored("asking the forge", error);
    return null;
  };
}
