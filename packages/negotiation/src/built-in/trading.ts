// How much the built-in speaker concedes with an offer, and on which terms. Each function returns,
// for each term, the share of the way from our start to our limit. The amounts are partly random,
// so that a counterpart who knows this code cannot work a limit out from them.
import { BOUNDS } from "../bounds.ts";
import { forecast } from "./forecast.ts";
import { between, type ContestedTerm, shareAt, theirConcessions } from "./positions.ts";

/** The number, from 0, of the last turn that either side takes. */
export const LAST_ROUND = BOUNDS.turns / 2 - 1;
/** The share that we aim to keep of the range between our limit and the counterpart's. */
export const KEPT_SHARE = 0.6;
/** How much we give for each unit that the counterpart has given. */
const RECIPROCITY = 2;

/** `made` is the number of offers that we have made so far. */
export function concessions(terms: ContestedTerm[], made: number): number[] {
  const [only, another] = terms;
  if (!only || made === 0) return terms.map(() => 0);
  if (!another) return [haggled(only, made)];
  return made === 1 ? firstConcessions(terms) : traded(terms, made);
}

/**
 * With one term there is nothing to trade. We concede only as the counterpart does, so waiting
 * gains it nothing, and we stop where we would keep too little of the range that we forecast.
 */
function haggled(term: ContestedTerm, made: number): number {
  const span = Math.abs(term.end - term.start) || 1;
  const conceded = theirConcessions(term);
  const earned = between(0.03, 0.09) + (RECIPROCITY * (conceded.at(-1) ?? 0)) / span;
  const theirLimit =
    shareAt(term, term.theirs[0] ?? term.asked) - forecast(conceded, LAST_ROUND) / span;
  const fair = 1 - KEPT_SHARE * (1 - theirLimit);
  const due = Math.min(made * between(0.25, 0.35), between(0.7, 0.9));
  const already = shareAt(term, term.ours.at(-1) ?? term.start);
  return Math.max(0, already, Math.min(earned, fair, due));
}

/**
 * The first concession costs us the same on every term, so a term that matters less moves further.
 * That shows the counterpart what to ask for, and `theirCost` reads the same from its offers.
 */
function firstConcessions(terms: ContestedTerm[]): number[] {
  const lightest = Math.min(...terms.map(({ weight }) => weight));
  const most = between(0.25, 0.45);
  return terms.map(({ weight }) => (weight === lightest ? most : (most * lightest) / weight));
}

/** Spends this round's allowance where it gains the counterpart most for what it costs us. */
function traded(terms: ContestedTerm[], made: number): number[] {
  const total = terms.reduce((sum, { weight }) => sum + weight, 0);
  let allowance = total * Math.min(made * between(0.13, 0.17), between(0.45, 0.55));
  const firstMove = Math.min(
    ...terms
      .map((term) => theirConcessions(term).findIndex((step) => step > 0))
      .filter((at) => at > 0),
  );
  const rate = (term: ContestedTerm) =>
    term.weight / (Math.abs(term.end - term.start) || 1) / theirCost(term, firstMove);
  const shares = new Map<ContestedTerm, number>();
  for (const term of terms.toSorted((one, other) => rate(one) - rate(other))) {
    const affordable = term.weight > 0 ? Math.max(0, allowance) / term.weight : 1;
    const share = Math.min(1, shareAt(term, term.asked), affordable);
    allowance -= share * term.weight;
    shares.set(term, share);
  }
  return terms.map((term) => shares.get(term) ?? 0);
}

/**
 * What one unit of a term seems to cost the counterpart: the less it moved on that term in its
 * offer number `firstMove`, the more. If it has never moved, all terms seem to matter equally.
 */
function theirCost(term: ContestedTerm, firstMove: number): number {
  const gap = Math.abs((term.theirs[0] ?? term.asked) - term.start) || 1;
  const moved = theirConcessions(term)[firstMove] ?? gap;
  // A move may have been rounded to nothing.
  return 1 / Math.max(moved, gap / 100);
}
