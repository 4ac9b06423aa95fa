// Starts a run as a detached process that writes to a log file, so that it outlives its starter.

import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { logChild, logIgnored } from "../../debug.ts";
import { UserError } from "../../errors.ts";
import type { Journal } from "../../store/journal.ts";
import type { Store } from "../../store/store.ts";

interface BackgroundRun {
  journal: Journal;
  pid: number | undefined;
  /** The file that the run's progress is written to. */
  log: string;
}

/**
 * Starts `proctor COMMAND ARGS` in `cwd`. Returns once the run is under way, or throws its reason for
 * refusing to start.
 */
export async function startInBackground(
  store: Store,
  cwd: string,
  args: string[],
  command: "run" | "follow" = "run",
  env = process.env,
): Promise<BackgroundRun> {
  const early = path.join(store.home.path, `starting-${randomUUID()}.log`);
  const output = openSync(early, "w", 0o600);
  const child = fork(process.argv[1] ?? "", [command, "--background", ...args], {
    cwd,
    env: { ...env, ...(env.PROCTOR_HOME && { PROCTOR_HOME: store.home.path }) },
    detached: true,
    stdio: ["ignore", output, output, "ipc"],
  });
  logChild(child, cwd);
  closeSync(output);

  const id = await Promise.race([
    once(child, "message").then(([message]) => String(message)),
    once(child, "close").then(() => null),
  ]);
  const run = id === null ? undefined : store.run(id);
  if (!run) {
    const refusal = readFileSync(early, "utf8").trim();
    rmSync(early);
    throw new UserError(refusal || "The run ended before it had started.");
  }
  if (child.connected) child.disconnect();
  child.unref();

  const journal = store.journal(run);
  const serial = command === "run" ? journal.state.epoch : journal.seq;
  const log = path.join(store.home.logs(run.id), `${command}-${serial}.log`);
  mkdirSync(path.dirname(log), { recursive: true });
  renameSync(early, log);
  return { journal, pid: child.pid, log };
}

/** Called in the background process, to tell its starter that the run is under way. */
export function announceStart(run: string): void {
  if (process.connected)
    process.send?.(
      run,
      undefined,
      {},
      (error) => error && logIgnored("announcing the start", error),
    );
}
