// Estimates how much further a counterpart will concede, from its offers so far.
import { type ContestedTerm, theirConcessions } from "./positions.ts";

/**
 * Whether the counterpart's latest offer is unlikely to be its limit. Its steps have kept growing, and
 * though it opened with a round number, as people do, this offer is not one.
 */
export function isShortOfLimit(term: ContestedTerm): boolean {
  const { range, theirs, asked } = term;
  const steps = theirConcessions(term).map((total, at, all) => total - (all[at - 1] ?? 0));
  const isSpeedingUp = steps.every((step, at) => step >= (steps[at - 1] ?? 0));
  return !range.isDates && isSpeedingUp && isRound(theirs[0] ?? asked, 2) && !isRound(asked, 3);
}

/** Whether `value` needs at most this many significant digits. */
const isRound = (value: number, digits: number) => Number(value.toPrecision(digits)) === value;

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
