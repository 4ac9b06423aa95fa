const TICK_MS = 250;
const LONGEST_TICK_MS = 2000;

/** Reports the time that has passed while this process was running, so that a machine's sleep trips no limit. */
export function startStopwatch(onTick: (awakeMs: number) => void): () => void {
  let awakeMs = 0;
  let last = clocks();
  const timer = setInterval(() => {
    const now = clocks();
    const gap = now.wall - last.wall;
    // A long gap may also be a flood of output being read, and that time does count.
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
