const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4));

/** Blocks the whole thread, so it is only for brief waits in code that cannot await. */
export function nap(ms: number): void {
  Atomics.wait(NEVER_WOKEN, 0, 0, ms);
}
