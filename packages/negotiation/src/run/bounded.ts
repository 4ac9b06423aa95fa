const LOOK_MS = 100;

interface Bounds {
  deadlineMs: number;
  signal: AbortSignal;
  isCurrent(): boolean;
}

/** Runs `think` until its deadline, or until its result could no longer be recorded. It is not waited for after that. */
export async function bounded<T>(
  think: (signal: AbortSignal) => T | Promise<T>,
  bounds: Bounds,
): Promise<T> {
  const stop = new AbortController();
  const stopped = new Promise<never>((_, reject) => {
    stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
  });
  const abort = () => stop.abort(new Error("It was stopped."));
  const late = () =>
    stop.abort(new Error(`It gave no reply within ${bounds.deadlineMs / 1000} seconds.`));
  const deadline = setTimeout(late, bounds.deadlineMs);
  const watch = setInterval(() => {
    try {
      if (!bounds.isCurrent()) abort();
    } catch (error) {
      stop.abort(error);
    }
  }, LOOK_MS);
  bounds.signal.addEventListener("abort", abort);
  try {
    return await Promise.race([think(stop.signal), stopped]);
  } finally {
    clearTimeout(deadline);
    clearInterval(watch);
    bounds.signal.removeEventListener("abort", abort);
  }
}
