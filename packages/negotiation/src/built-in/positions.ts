// Where each side stands on a term that has a range, as the built-in speaker sees it.
import type { Limit, Terms } from "../model.ts";
import { allowsValue, ownValue } from "../rules/limits.ts";
import { positionOf, type Range, rangeOf, today } from "../rules/ranges.ts";
import { assumedSpan } from "../rules/utility.ts";

/** The offers of one session, oldest first. */
export interface Offers {
  ours: Terms[];
  theirs: Terms[];
}

export interface RangedTerm {
  name: string;
  limit: Limit;
  range: Range;
  /** The term's share of the whole weight. */
  weight: number;
  /** What we would like: the ideal or, if there is none, our first offer. */
  start: number;
  ours: number[];
  theirs: number[];
}

/** A term on which the counterpart wants something worse for us than our start. */
export interface ContestedTerm extends RangedTerm {
  /** The end of our limit that lies towards the counterpart. */
  end: number;
  /** The counterpart's latest offer. */
  asked: number;
}

export const between = (low: number, high: number) => low + Math.random() * (high - low);
export const clamp = (value: number, one: number, other: number) =>
  Math.min(Math.max(one, other), Math.max(Math.min(one, other), value));

export function rangedTerm(name: string, limit: Limit, weight: number, offers: Offers): RangedTerm {
  const range = rangeOf(limit);
  const positions = (all: Terms[]) =>
    all.map((terms) => positionOf(range, ownValue(terms, name))).filter(Number.isFinite);
  const first = offers.ours
    .map((terms) => ownValue(terms, name))
    .find((value) => allowsValue(limit, value));
  const wanted = limit.ideal ?? first;
  const start = wanted === undefined ? openingOf(range) : positionOf(range, wanted);
  const [ours, theirs] = [positions(offers.ours), positions(offers.theirs)];
  return { name, limit, range, weight, start, ours, theirs };
}

/** A first offer for a limit with no ideal. It is random, or the limit would follow from it. */
function openingOf(range: Range): number {
  const { min, max, isDates } = range;
  if (Number.isFinite(max - min)) return rounded(min + (max - min) * between(0.35, 0.65), min, max);
  const [end, inwards] = Number.isFinite(max) ? [max, -1] : [min, 1];
  const opening = end + inwards * assumedSpan(range, end) * between(0.7, 1.5);
  const earliest = isDates ? Math.min(today(), end) : -Infinity;
  return rounded(Math.max(opening, earliest), end, inwards * Infinity);
}

/** The term as a contested one. Null if the counterpart has not named it, or its offer suits us. */
export function asContested(term: RangedTerm): ContestedTerm | null {
  const { limit, range, start, theirs } = term;
  const asked = theirs.at(-1);
  if (asked === undefined || asked === start) return null;
  const end = asked > start ? range.max : range.min;
  const isIndifferent = limit.ideal === undefined && Number.isFinite(range.max - range.min);
  const suits = !Number.isFinite(end) || (isIndifferent && asked === clamp(asked, start, end));
  return suits ? null : { ...term, end, asked };
}

/** The share of the way from our start to our limit at which `position` lies. */
export const shareAt = ({ start, end }: ContestedTerm, position: number) =>
  end === start ? 0 : (position - start) / (end - start);

/** How far each of the counterpart's offers lies from its first, towards our start. */
export function theirConcessions({ theirs, start, asked }: ContestedTerm): number[] {
  return theirs.map((position) => ((theirs[0] as number) - position) * Math.sign(asked - start));
}

/** Rounds to an integer if both ends are integers, or else to four digits, within the ends. */
export function rounded(value: number, from: number, to: number): number {
  const isWhole = [from, to].every((end) => Number.isInteger(end) || !Number.isFinite(end));
  return clamp(isWhole ? Math.round(value) : Number(value.toPrecision(4)), from, to);
}
