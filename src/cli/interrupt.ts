import { setMaxListeners } from "node:events";
import { closeSync } from "node:fs";

import { Interrupted } from "../errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs `work` with a signal that aborts on SIGINT, SIGTERM or SIGHUP, so that it can clean up. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (name: NodeJS.Signals) => {
    if (name === "SIGHUP" && !controller.signal.aborted) process.once("exit", closeStandardStreams);
    controller.abort();
  };
  setMaxListeners(0); // Every check that waits for a slot listens to its attempt's signal.
  for (const name of SIGNALS) process.on(name, abort);
  process.on("SIGTSTP", suspend);
  try {
    return await work(controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? new Interrupted() : error;
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
    process.off("SIGTSTP", suspend);
  }
}

/**
 * Closes the standard streams. Otherwise Node tries to restore the terminal's settings at exit, and
 * crashes if the terminal has gone.
 */
function closeStandardStreams(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}

/**
 * Suspends the process, as Ctrl-Z would have by itself. A listener runs only between transactions,
 * so the process is never suspended while it holds the store's lock.
 */
function suspend(): void {
  process.off("SIGTSTP", suspend);
  process.kill(process.pid, "SIGTSTP");
  process.on("SIGTSTP", suspend);
}
