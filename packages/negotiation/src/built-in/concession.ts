// The terms of the built-in speaker's next offer.
import type { Limit, Limits, Terms, Value } from "../model.ts";
import { allowsValue, ownValue } from "../rules/limits.ts";
import { holds, isDate, positionOf, valueAt } from "../rules/ranges.ts";
import { weightsOf } from "../rules/utility.ts";
import { forecast, isShortOfLimit } from "./forecast.ts";
import {
  asContested,
  type ContestedTerm,
  clamp,
  type Offers,
  rangedTerm,
  rounded,
  shareAt,
  theirConcessions,
} from "./positions.ts";
import { concessions, KEPT_SHARE, LAST_ROUND } from "./trading.ts";

/**
 * The opener's final offer counts on the responder going at most this many times its last step
 * further. A built-in responder always has that much room left, so two of them agree whenever their
 * limits overlap.
 */
const STEPS_IN_RESERVE = 3;

/** The terms to offer next. A term whose limit allows no value is left out. */
export function nextOffer(limits: Limits, offers: Offers): Terms {
  const made = offers.ours.length;
  const isOpener = offers.theirs.length === made;
  // Nothing can follow the responder's last turn, so its last offer comes a round sooner.
  const isLast = made >= (isOpener ? LAST_ROUND : LAST_ROUND - 1);
  const weights = weightsOf(limits);
  const values = new Map<string, Value | undefined>();
  const contested: ContestedTerm[] = [];
  for (const [name, limit] of Object.entries(limits)) {
    const weight = weights.get(name) ?? 0;
    if (limit.oneOf) {
      const theirs = offers.theirs.flatMap((terms) => ownValue(terms, name) ?? []);
      const holdsOut = made === 0 || (!isLast && weight > 1.001 / weights.size);
      const option = nextOption(limit, theirs, made, holdsOut);
      values.set(name, isLast && isOpener ? finalOption(limit, theirs, option) : option);
      continue;
    }
    const term = rangedTerm(name, limit, weight, offers);
    const contest = asContested(term);
    if (contest) contested.push(contest);
    values.set(name, valueAt(term.range, term.theirs.at(-1) ?? term.start));
  }

  const shares = concessions(contested, made);
  for (const [index, term] of contested.entries()) {
    const planned = positionAt(term, shares[index] ?? 0);
    const last = isOpener ? finalOffer : lastCounter;
    values.set(term.name, valueAt(term.range, isLast ? last(term, planned) : planned));
  }
  const allowed = [...values].filter(([name, value]) => allowsValue(limits[name] as Limit, value));
  return Object.fromEntries(allowed) as Terms;
}

/** Tries each option in turn, until the counterpart names one that the limit allows. */
function nextOption(limit: Limit, theirs: Value[], made: number, holdsOut: boolean) {
  const { oneOf = [], ideal } = limit;
  if (ideal !== undefined && theirs.includes(ideal)) return ideal;
  const acceptable = theirs.findLast((value) => allowsValue(limit, value));
  if (acceptable !== undefined) return holdsOut ? (ideal ?? acceptable) : acceptable;
  const options = [...new Set(ideal === undefined ? oneOf : [ideal, ...oneOf])];
  return options[made % options.length];
}

/** If the counterpart has only named numbers that are not listed, the nearest has the best chance. */
function finalOption(limit: Limit, theirs: Value[], planned: Value | undefined) {
  const asked = theirs.at(-1);
  if (theirs.some((value) => allowsValue(limit, value))) return planned;
  const line = { isDates: isDate(asked) };
  const distance = (option: Value) => Math.abs(positionOf(line, option) - positionOf(line, asked));
  const options = (limit.oneOf ?? []).filter((option) => !Number.isNaN(distance(option)));
  return options.sort((one, other) => distance(one) - distance(other))[0] ?? planned;
}

/** The value at `share` of the way to our limit, but no more than the counterpart asks. */
function positionAt({ start, end, asked }: ContestedTerm, share: number): number {
  if (share <= 0) return start;
  const position = share >= 1 ? end : rounded(start + (end - start) * share, start, end);
  return clamp(position, start, asked);
}

/**
 * The responder's last offer. A counterpart whose offers jump about may be going through a list,
 * and would not find its way back to the one that we can accept, so that one is offered.
 */
function lastCounter(term: ContestedTerm, planned: number): number {
  const { range, start, asked, theirs } = term;
  const isAllowed = (position: number) => holds(range, position);
  const first = theirs.findIndex(isAllowed);
  const jumps = theirs.some(
    (position, at) => !isAllowed(position) && (at > first || position > start !== asked > start),
  );
  return first >= 0 && jumps ? (theirs.findLast(isAllowed) as number) : withReserve(term, planned);
}

/** Shortens the responder's last step, if that would leave less than `STEPS_IN_RESERVE`. */
function withReserve(term: ContestedTerm, planned: number): number {
  const previous = clamp(term.ours.at(-1) ?? term.start, term.start, term.end);
  const longest = Math.abs(term.end - previous) / (STEPS_IN_RESERVE + 1);
  const isShort = (position: number) => Math.abs(position - previous) <= longest;
  if (isShort(planned) || shareAt(term, planned) < shareAt(term, previous)) return planned;
  const step = Math.sign(planned - previous) * longest * KEPT_SHARE;
  const shorter = rounded(previous + step, previous, planned);
  return isShort(shorter) ? shorter : previous;
}

/**
 * The opener's last offer, which the responder can only take or leave. A value that it has offered
 * itself is sure to be taken, so we settle for that unless it seems to be holding more back.
 * Otherwise we share the range up to its forecast limit, and offer our own limit only if there
 * seems to be no such range.
 */
function finalOffer(term: ContestedTerm): number {
  const { start, end, asked, theirs } = term;
  const inwards = Math.sign(start - asked);
  const [best] = theirs
    .filter((position) => holds(term.range, position))
    .sort((one, other) => Math.abs(one - start) - Math.abs(other - start));
  if (best !== undefined && !(best === asked && isShortOfLimit(term))) return best;
  const conceded = theirConcessions(term);
  const [before = 0, now = 0] = conceded.slice(-2);
  const further = Math.min(
    forecast(conceded, LAST_ROUND) - now,
    STEPS_IN_RESERVE * Math.max(0, now - before),
  );
  const room = Math.max(0, (asked - end) * inwards + further);
  const position = rounded(end + inwards * room * KEPT_SHARE, start, end);
  const offer = Math.abs(position - end) <= room ? position : end;
  return clamp(offer, start, best ?? end);
}
