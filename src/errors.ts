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

/** A fault of the machine, which no agent, step or commit is to blame for. */
export class MachineFault extends UserError {}

const AGAIN = "then run the same command again.";
const RESOURCE_FAULTS: Record<string, string> = {
  EMFILE: `Proctor has reached its limit on open files; raise \`ulimit -n\` or lower --jobs, ${AGAIN}`,
  ENFILE: `The system has reached its limit on open files; close some programs, ${AGAIN}`,
  ENOMEM: `The system is out of memory; close some programs or lower --jobs, ${AGAIN}`,
};

/** A message for the user if `error`, or one of its causes, is a fault of the machine; else null. */
export function machineFault(error: unknown): string | null {
  if (!(error instanceof Error)) return null;
  if (error instanceof MachineFault) return error.message;
  return diskFull(error) ?? RESOURCE_FAULTS[codeOf(error) ?? ""] ?? machineFault(error.cause);
}
