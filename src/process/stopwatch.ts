const TICK_MS = 250;
const LONGEST_TICK_MS = 2000;

/** Reports the time that has passed while this process was running, so that a machine's sleep trips no limit. */
export function startStopwatch(onTick: (awakeMs: number) => void): () => void {
  let awakeMs = 0;
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    awakeMs += now - last > LONGEST_TICK_MS ? TICK_MS : now - last;
    last = now;
    onTick(awakeMs);
  }, TICK_MS);
  return () => clearInterval(timer);
}
