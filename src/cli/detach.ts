// `proctor run --detach`: the same command again, in a session of its own, with a log file for a terminal.
import { fork } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { latestRun, type Scope } from "../control/select.ts";
import { UserError } from "../errors.ts";
import { runFlagFor } from "./scope.ts";

/** Returns once the run is under way, or has refused to start. */
export async function detach(scope: Scope, planFile: string, json: boolean): Promise<number> {
  const { home } = scope.store;
  const early = path.join(home.path, `starting-${process.pid}.log`);
  const log = openSync(early, "w", 0o600);
  const [entry = "", ...args] = process.argv.slice(1);
  const child = fork(entry, [args[0] ?? "run", "--background", ...args.slice(1)], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);

  const started = await Promise.race([once(child, "message").then(() => true), once(child, "close").then(() => false)]);
  if (!started) {
    const output = readFileSync(early, "utf8").trim();
    rmSync(early);
    throw new UserError(output || "The run ended before it had started.");
  }
  if (child.connected) child.disconnect();
  child.unref();

  const journal = latestRun({ ...scope, plan: planFile });
  const { id, epoch, planPath } = journal.state;
  const file = path.join(home.logs(id), `run-${epoch}.log`);
  mkdirSync(home.logs(id), { recursive: true });
  renameSync(early, file);
  const flag = runFlagFor(scope, journal);
  const text = `${planPath} is running in the background, as process ${child.pid}.\nIts progress goes to ${file}\n\n  proctor status${flag}\n  proctor cancel${flag}`;
  if (json) console.log(JSON.stringify(journal.status()));
  (json ? console.error : console.log)(text);
  return 0;
}

/** In the background process: lets the command that started it return. */
export function announceStart(): void {
  if (process.connected) process.send?.("started", undefined, {}, () => {});
}
