// Runs one command's handler, and turns its errors into a message and an exit code.
import { logFailure } from "../debug.ts";
import { codeOf, Interrupted, machineFault, messageOf, UserError } from "../errors.ts";
import { allowTuning } from "../process/v8.ts";
import { printable } from "../text/printable.ts";
import { protectActionsJob } from "./github-actions.ts";
import { HANDLERS } from "./handlers.ts";
import { watchOutput } from "./output.ts";

const BAD_INPUT = 2;
const INTERRUPTED = 130;

/** Carries out the command that `words` name, and resolves to its exit code. */
export async function perform(words: string, args: unknown[]): Promise<number> {
  allowTuning();
  watchOutput();
  protectActionsJob();
  try {
    const handler = await HANDLERS[words]?.();
    if (!handler) throw new Error(`The command ${words} has no handler.`);
    return await handler(...args);
  } catch (error) {
    logFailure(error);
    console.error(printable(machineFault(error) ?? explain(error)));
    return error instanceof Interrupted ? INTERRUPTED : BAD_INPUT;
  }
}

function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  if (codeOf(error) && !process.env.PROCTOR_DEBUG) return `${messageOf(error)}.`;
  return `This is a fault in proctor; please report it.\n${error instanceof Error ? error.stack : error}`;
}
