// Estimates how much further a counterpart will concede, from its offers so far.

/**
 * Extends a counterpart's concessions along the power curve through the last two, which is how a
 * time-based conceder moves. `conceded[k]` is how far its offer `k` lies from its first, towards
 * us. Returns how far offer number `at` will lie.
 */
export function forecast(conceded: number[], at: number): number {
  const latest = conceded.length - 1;
  const [before = 0, now = 0] = [conceded[latest - 1], conceded[latest]];
  if (now <= before || now <= 0) return now;
  if (latest === 1) return now * at;
  // A first move after a long wait could be the start of a curve of any steepness.
  if (before <= 0) return Infinity;
  const exponent = Math.log(now / before) / Math.log(latest / (latest - 1));
  return now * (at / latest) ** exponent;
}
