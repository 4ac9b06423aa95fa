const POLL_MS = 100;

interface DeadlineOptions {
  deadlineMs: number;
  signal: AbortSignal;
  isCurrent(): boolean;
}

/**
 * Runs `work`, and rejects without waiting for it once the deadline passes, the signal aborts or
 * its result could no longer be recorded.
 */
export async function withDeadline<T>(
  work: (signal: AbortSignal) => T | Promise<T>,
  options: DeadlineOptions,
): Promise<T> {
  const stop = new AbortController();
  const stopped = new Promise<never>((_, reject) => {
    stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
  });
  const abort = () => stop.abort(new Error("It was stopped."));
  const timeOut = () =>
    stop.abort(new Error(`It gave no reply within ${options.deadlineMs / 1000} seconds.`));
  const deadline = setTimeout(timeOut, options.deadlineMs);
  const watch = setInterval(() => {
    try {
      if (!options.isCurrent()) abort();
    } catch (error) {
      stop.abort(error);
    }
  }, POLL_MS);
  options.signal.addEventListener("abort", abort);
  try {
    return await Promise.race([work(stop.signal), stopped]);
  } finally {
    clearTimeout(deadline);
    clearInterval(watch);
    options.signal.removeEventListener("abort", abort);
  }
}
