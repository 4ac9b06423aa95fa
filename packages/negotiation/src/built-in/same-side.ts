// Finds out from the offers alone whether a counterpart on another machine is on our own side.
import type { Limits, Terms } from "../model.ts";
import { ownValue } from "../rules/limits.ts";
import { directionOf } from "../rules/pull.ts";
import { between, clamp, type Offers, rounded } from "./positions.ts";

/** For each number that we want higher or lower, how much better for us `next` is than `base`. */
function gains(limits: Limits, base: Terms | undefined, next: Terms | undefined): number[] {
  return Object.entries(limits).flatMap(([name, limit]) => {
    const [from, to] = [ownValue(base, name), ownValue(next, name)];
    const isComparable = typeof from === "number" && typeof to === "number";
    return isComparable && directionOf(limit) !== 0 ? (to - from) * directionOf(limit) : [];
  });
}

/** Whether they answered our offer with one that is better for us on every number. */
export function isOutbidInOurFavour(limits: Limits, { ours, theirs }: Offers): boolean {
  const all = gains(limits, ours.at(-1), theirs.at(-1));
  return all.length > 0 && all.every((gain) => gain > 0);
}

/**
 * Changes the responder's first offer to ask for a little more than the opener gave, on each number
 * that already suits us. A seller then holds to its price, and another buyer gives itself away.
 */
export function askingForMore(limits: Limits, planned: Terms, offer: Terms): Terms {
  const entries = Object.entries(planned).map(([name, value]) => {
    const limit = ownValue(limits, name);
    if (!limit || typeof value !== "number" || value !== ownValue(offer, name))
      return [name, value];
    const direction = directionOf(limit);
    if (direction === 0) return [name, value];
    const step = Math.max(Math.abs(value) * between(0.03, 0.09), Number(Number.isInteger(value)));
    const more = rounded(value + direction * step, value, direction * Infinity);
    return [name, clamp(more, Number(limit.min ?? -Infinity), Number(limit.max ?? Infinity))];
  });
  return Object.fromEntries(entries);
}
