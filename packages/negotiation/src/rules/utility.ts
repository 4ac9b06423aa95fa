// How good a set of terms is for one principal: a weighted mean of a score for each limited term.
import type { Limit, Limits, Terms, Value } from "../model.ts";
import { allowsValue, ownValue } from "./limits.ts";
import { positionOf, type Range, rangeOf } from "./ranges.ts";

/** With no ideal, a value this far inside a one-sided limit scores 1: a share of it, or days. */
const ASSUMED_SHARE = 0.25;
const ASSUMED_DAYS = 14;
/** The score of a term that is missing, of the wrong type, or not among those listed. */
const UNUSABLE = -1;

/**
 * The worth of `terms` under `limits`: 1 with every term at its ideal, and 0 with every term at its
 * limit. Terms that the limits do not name count for nothing. A good term can make up for one that
 * is outside its limit, so use `breaches` to learn whether the terms are allowed.
 */
export function utility(limits: Limits, terms: Terms): number {
  let sum = 0;
  for (const [name, weight] of weightsOf(limits))
    sum += weight * scoreOf(limits[name] as Limit, ownValue(terms, name));
  return sum;
}

/** Each term's share of the whole weight. A term that has no weight counts as 1. */
export function weightsOf(limits: Limits): Map<string, number> {
  const total = Object.values(limits).reduce((sum, { weight = 1 }) => sum + weight, 0);
  return new Map(
    Object.entries(limits).map(([name, { weight = 1 }]) => [name, total > 0 ? weight / total : 0]),
  );
}

/**
 * The score falls evenly from 1 at the ideal to 0 at the limit. If the limit has one end, it goes
 * on rising past the ideal, since a buyer is glad to pay less than they hoped.
 */
function scoreOf(limit: Limit, value: Value | undefined): number {
  const isAllowed = allowsValue(limit, value);
  if (limit.oneOf) return isAllowed ? Number(value === (limit.ideal ?? value)) : UNUSABLE;
  const range = rangeOf(limit);
  const [position, ideal] = [positionOf(range, value), positionOf(range, limit.ideal)];
  if (Number.isNaN(position)) return UNUSABLE;
  if (Number.isFinite(range.min) && Number.isFinite(range.max)) {
    if (!isAllowed) return UNUSABLE;
    if (Number.isNaN(ideal) || position === ideal) return 1;
    const end = position > ideal ? range.max : range.min;
    return (end - position) / (end - ideal);
  }
  const [end, inwards] = Number.isFinite(range.max) ? [range.max, -1] : [range.min, 1];
  return ((position - end) * inwards) / (Math.abs(ideal - end) || assumedSpan(range, end));
}

/** The distance from the one `end` of a range to its ideal, for a limit that names none. */
export function assumedSpan({ isDates }: Range, end: number): number {
  return isDates ? ASSUMED_DAYS : Math.abs(end) * ASSUMED_SHARE || 1;
}
