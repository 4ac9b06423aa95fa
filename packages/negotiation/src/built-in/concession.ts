// The built-in speaker's strategy for one term: start at the ideal, and concede evenly so as to
// reach the limit with the last offer that can still be accepted.
import type { Limit, Value } from "../model.ts";
import { allowsValue } from "../rules/limits.ts";
import { positionOf, rangeOf, valueAt } from "../rules/ranges.ts";

/**
 * For a one-sided limit with no ideal, how far inside it the first offer is, as a fraction, so that
 * the offer does not reveal the limit.
 */
const OPENING_MARGIN = 0.25;

export interface Round {
  /** The number of offers that this side has made so far. */
  made: number;
  /** The value that `made` will have when this side makes its final offer. */
  last: number;
}

/**
 * The value to offer next for a term, or undefined if its limit allows none. `theirs` holds the
 * counterpart's offers for the term, oldest first.
 */
export function nextValue(limit: Limit, theirs: Value[], round: Round): Value | undefined {
  const acceptable = theirs.findLast((value) => allowsValue(limit, value));
  if (round.made >= round.last && acceptable !== undefined) return acceptable;
  const value = limit.oneOf
    ? nextOption(limit, acceptable, round)
    : valueAt(rangeOf(limit), nextNumber(limit, theirs.at(-1), round));
  return allowsValue(limit, value) ? value : undefined;
}

function nextOption(
  { oneOf = [], ideal }: Limit,
  acceptable: Value | undefined,
  { made }: Round,
): Value | undefined {
  if (acceptable !== undefined && (made > 0 || ideal === undefined)) return acceptable;
  const options = [...new Set(ideal === undefined ? oneOf : [ideal, ...oneOf])];
  return options[made % options.length];
}

function nextNumber(limit: Limit, offered: Value | undefined, { made, last }: Round): number {
  const range = rangeOf(limit);
  const { min, max } = range;
  const their = positionOf(range, offered);
  const start = limit.ideal === undefined ? openingOf(min, max) : positionOf(range, limit.ideal);
  if (Number.isNaN(their)) return start;
  const bound = their > start ? max : min;
  const isIndifferent = limit.ideal === undefined && Number.isFinite(max - min);
  if (!Number.isFinite(bound) || isIndifferent) return clamp(their, min, max);
  const due = made >= last ? bound : rounded(start + ((bound - start) * made) / last, start, bound);
  return clamp(their, Math.min(start, due), Math.max(start, due));
}

function openingOf(min: number, max: number): number {
  if (Number.isFinite(max - min)) return rounded((min + max) / 2, min, max);
  const [bound, inwards] = Number.isFinite(max) ? [max, -1] : [min, 1];
  return rounded(bound + inwards * Math.abs(bound) * OPENING_MARGIN, bound, inwards * Infinity);
}

/**
 * Rounds to an integer if both ends are integers, or else to four digits, staying within the ends.
 */
function rounded(value: number, from: number, to: number): number {
  const isWhole = [from, to].every((end) => Number.isInteger(end) || !Number.isFinite(end));
  return clamp(
    isWhole ? Math.round(value) : Number(value.toPrecision(4)),
    Math.min(from, to),
    Math.max(from, to),
  );
}

const clamp = (value: number, min: number, max: number) => Math.min(max, Math.max(min, value));
