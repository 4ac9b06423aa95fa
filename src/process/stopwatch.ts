const TICK_MS = 250;
const LONGEST_TICK_MS = 2000;

let reading: { awakeMs: number; wall: number } | undefined;
/** The process's CPU time at the latest tick. */
let busyAtTick = 0;

/**
 * A clock for time limits, in milliseconds. It stands still while the process is suspended or the
 * machine sleeps, and ignores changes to the time of day.
 */
export function awakeNow(): number {
  const wall = performance.now();
  if (!reading) {
    reading = { awakeMs: 0, wall };
    busyAtTick = busyMs();
    setInterval(tick, TICK_MS).unref();
  }
  const gap = wall - reading.wall;
  // A long gap between readings means either sleep or a busy event loop. Only the CPU time spent in
  // it counts.
  const awake = gap > LONGEST_TICK_MS ? Math.min(gap, TICK_MS + busyMs() - busyAtTick) : gap;
  reading = { awakeMs: reading.awakeMs + awake, wall };
  return reading.awakeMs;
}

function tick(): void {
  awakeNow();
  busyAtTick = busyMs();
}

/**
 * Calls `onTick` regularly with the time that has passed by `awakeNow`, so that closing a laptop
 * trips no time limit. Returns a function that stops the stopwatch.
 */
export function startStopwatch(onTick: (awakeMs: number) => void): () => void {
  const began = awakeNow();
  const timer = setInterval(() => onTick(awakeNow() - began), TICK_MS);
  return () => clearInterval(timer);
}

function busyMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
