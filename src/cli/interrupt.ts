import { setMaxListeners } from "node:events";
import { closeSync } from "node:fs";

import { Interrupted } from "../errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns Ctrl-C, a polite kill and a closed terminal into an abort, so that `work` can end what it started. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (name: NodeJS.Signals) => {
    if (name === "SIGHUP" && !controller.signal.aborted) process.once("exit", letGoOfTerminal);
    controller.abort();
  };
  setMaxListeners(0); // Every check that waits for a slot listens to its attempt's signal.
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await work(controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? new Interrupted() : error;
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}

/** As it exits, Node restores the terminal's settings, and aborts if the terminal has gone. */
function letGoOfTerminal(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}
