// The part of a deal review's prompt that shows the competing offers for the intent.
import type { ReviewContext } from "@proctor/negotiation";
import { oneLine } from "../../text/clip.ts";
import { lastThatFit } from "./data.ts";

const OFFERS_CHARS = 20_000;
const TERM_CHARS = 100;

export function offersRule({ offers, quantity }: ReviewContext): string {
  if (offers.length === 0) return "";
  const room = quantity === null ? "" : ` The principal can approve ${quantity} in all.`;
  return `\n\nThe data's "offers" has what is on the table in each deal, agreed ones too, the best first by the principal's weights.${room} "by" says who named the terms, and an offer with no "rank" is only what your side asked. Where the deals compete, you can use the best as a floor: narrow the limits of another open deal, or of the standing brief, to terms at least as good. Only the principal can widen them again. A brief must never mention another counterpart, deal or offer.`;
}

/** The best offers that fit in the prompt. Counterparts wrote their terms, so they are data. */
export function offersData({ offers }: ReviewContext) {
  const shown = offers.map(({ terms, ...offer }) => ({
    ...offer,
    terms: Object.fromEntries(
      Object.entries(terms).map(([name, value]) => [
        name,
        typeof value === "string" ? oneLine(value, TERM_CHARS) : value,
      ]),
    ),
  }));
  return lastThatFit(shown.reverse(), OFFERS_CHARS).reverse();
}
