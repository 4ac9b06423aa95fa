import { setMaxListeners } from "node:events";

import { Interrupted } from "../errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns Ctrl-C, a polite kill and a closed terminal into an abort, so that `work` can end what it started. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  setMaxListeners(0); // Every check that waits for a slot listens to its attempt's signal.
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await work(controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? new Interrupted("Interrupted.") : error;
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}
