import { setMaxListeners } from "node:events";

/**
 * An AbortController that any number of waiting checks may listen to. By default, Node warns of
 * more than ten listeners.
 */
export function sharedAbortController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/**
 * Runs `work` with a signal that aborts `graceMs` after `signal` has, so that work which is worth
 * finishing can finish, and work that hangs is ended.
 */
export async function withGrace<T>(
  signal: AbortSignal | undefined,
  graceMs: number,
  work: (overdue: AbortSignal) => Promise<T>,
): Promise<T> {
  const overdue = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = () => {
    timer = setTimeout(() => overdue.abort(), graceMs).unref();
  };
  if (signal?.aborted) startGrace();
  signal?.addEventListener("abort", startGrace);
  try {
    return await work(overdue.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", startGrace);
  }
}
