// Time-based concession on one term: start at the ideal, and reach the limit with the last offer that can still count.
import type { Limit, Value } from "../model.ts";
import { allowsValue } from "../rules/limits.ts";

/** With no ideal, how far inside a lone limit to start, so that the first offer does not give the limit away. */
const OPENING_MARGIN = 0.25;

export interface Round {
  /** Offers that this side has made so far, and will have made before its last. */
  made: number;
  last: number;
}

/** `theirs` is what the counterpart has offered for this term, oldest first. Undefined if the limit allows nothing. */
export function nextValue(limit: Limit, theirs: Value[], round: Round): Value | undefined {
  const acceptable = theirs.findLast((value) => allowsValue(limit, value));
  if (round.made >= round.last && acceptable !== undefined) return acceptable;
  const value = limit.oneOf
    ? nextOption(limit, acceptable, round)
    : nextNumber(limit, theirs.at(-1), round);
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

function nextNumber(limit: Limit, their: Value | undefined, { made, last }: Round): number {
  const { min = -Infinity, max = Infinity } = limit;
  const start = typeof limit.ideal === "number" ? limit.ideal : openingOf(min, max);
  if (typeof their !== "number") return start;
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

/** Whole between whole numbers, else to a few digits, and never past either end. */
function rounded(value: number, from: number, to: number): number {
  const isWhole = [from, to].every((end) => Number.isInteger(end) || !Number.isFinite(end));
  return clamp(
    isWhole ? Math.round(value) : Number(value.toPrecision(4)),
    Math.min(from, to),
    Math.max(from, to),
  );
}

const clamp = (value: number, min: number, max: number) => Math.min(max, Math.max(min, value));
