const TICK_MS = 250;
const LONGEST_TICK_MS = 2000;

/**
 * Calls `onTick` regularly with the time that has passed, not counting time for which the machine
 * was asleep, so that closing a laptop trips no time limit. Returns a function that stops the
 * stopwatch.
 */
export function startStopwatch(onTick: (awakeMs: number) => void): () => void {
  let awakeMs = 0;
  let last = clocks();
  const timer = setInterval(() => {
    const now = clocks();
    const gap = now.wall - last.wall;
    // A long gap between ticks means either sleep or a busy event loop. Only the CPU time spent in
    // it counts.
    awakeMs += gap > LONGEST_TICK_MS ? Math.min(gap, TICK_MS + now.busy - last.busy) : gap;
    last = now;
    onTick(awakeMs);
  }, TICK_MS);
  return () => clearInterval(timer);
}

function clocks(): { wall: number; busy: number } {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), busy: (user + system) / 1000 };
}
