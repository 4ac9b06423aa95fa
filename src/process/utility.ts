// Runs the system's own short programs, such as `ps`, `cp` and `rm`, and notes each in the debug
// log. Anything that a user or an agent supplies goes through `runProcess` instead.
import { execFile, type SpawnSyncOptions, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { logChild, logCommand } from "../debug.ts";

/** Rejects, with what the program printed, unless it exits with 0. */
export async function runUtility(command: string, args: string[]): Promise<void> {
  const running = promisify(execFile)(command, args);
  logChild(running.child);
  await running;
}

/** As `spawnSync`, with the output as text. */
export function runUtilitySync(
  command: string,
  args: string[],
  options: SpawnSyncOptions & { cwd?: string; encoding?: BufferEncoding } = {},
) {
  const logEnd = logCommand([command, ...args], options.cwd);
  const result = spawnSync(command, args, { ...options, encoding: options.encoding ?? "utf8" });
  logEnd(result.status ?? result.error?.message ?? result.signal);
  return result;
}
