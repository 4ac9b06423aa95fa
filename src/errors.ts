/**
 * A fault that the user can put right. Its message gives the cause and what to do next, and is
 * shown with no stack.
 */
export class UserError extends Error {}

/** A signal ended the command before it had finished. */
export class Interrupted extends UserError {
  constructor() {
    super("Interrupted.");
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

const DISK_FULL_CODES = ["ENOSPC", "EDQUOT", "EFBIG"];

/**
 * A message for the user if `error`, or one of its causes, is a full disk; else null. This goes by
 * error codes, because a message may quote a user's text.
 */
export function diskFull(error: unknown): string | null {
  if (DISK_FULL_CODES.includes(codeOf(error) ?? ""))
    return "The disk is full, or a limit on its use has been reached; free some space, then run the same command again.";
  return error instanceof Error ? diskFull(error.cause) : null;
}
