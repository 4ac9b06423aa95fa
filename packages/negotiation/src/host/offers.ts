// The competing offers for one intent, ranked for its principal. No turn ever sees these.
import type { Deal, Intent, Limits, Side, Terms } from "../model.ts";
import { ownLimits } from "../rules/briefs.ts";
import { breaches } from "../rules/limits.ts";
import { otherSide, sideIn } from "../rules/protocol.ts";
import { utility } from "../rules/utility.ts";
import { grantsOf } from "../store/briefs.ts";
import type { Database } from "../store/database.ts";
import { dealsOf } from "../store/deals.ts";
import { type DealState, stateOf } from "./views.ts";

export interface Offers {
  /** The name of the intent. */
  intent: string;
  quantity: number | null;
  /** The limits that the principal typed for the whole intent. All offers are scored by these. */
  limits: Limits;
  /** The best first. Deals that have ended, or in which nothing was offered, are left out. */
  offers: Offer[];
}

export interface Offer {
  deal: string;
  with: string;
  state: DealState;
  /** The agreed terms, else the counterpart's latest offer, else the viewer's own. */
  terms: Terms;
  /** The principal whose agent named `terms`. In an agreed deal, the other agent accepted them. */
  by: string;
  /** From 1. Equal offers share a rank. Null if `terms` is only what the viewer's agent asked. */
  rank: number | null;
  /** 1 with every term at its ideal, and 0 with every term at its limit. */
  score: number;
  /** The terms that are missing, or outside the limits that the viewer typed for this deal. */
  outside: string[];
}

export function offersFor(db: Database, intent: Intent): Offers {
  const grants = grantsOf(db, intent.id).filter(({ opportunity }) => opportunity === null);
  const limits = ownLimits(grants.sort((a, b) => a.brief - b.brief));
  const all = dealsOf(db, intent.id).flatMap(
    (deal) => offerIn(deal, sideIn(deal, intent), limits) ?? [],
  );
  const isAsk = ({ by, state }: Offer) =>
    by === intent.principal && (state === "open" || state === "paused");
  const offers = all.filter((offer) => !isAsk(offer)).sort(bestFirst);
  for (const [index, offer] of offers.entries()) {
    const above = offers[index - 1];
    offer.rank = above && bestFirst(above, offer) === 0 ? above.rank : index + 1;
  }
  const { name, quantity } = intent;
  return { intent: name, quantity, limits, offers: [...offers, ...all.filter(isAsk)] };
}

/** An offer that breaks a limit cannot be taken, however well it scores on the other terms. */
const bestFirst = (a: Offer, b: Offer) =>
  Math.sign(a.outside.length) - Math.sign(b.outside.length) || b.score - a.score;

function offerIn(deal: Deal, side: Side, limits: Limits): Offer | null {
  const other = otherSide(deal, side).intent;
  const made = deal.turns.filter(({ action }) => action === "propose" || action === "counter");
  const theirs = deal.agreement ? undefined : made.findLast((turn) => turn.side === other.id);
  const turn = theirs ?? made.at(-1);
  if (deal.ending !== null || !turn?.terms) return null;
  return {
    deal: deal.id,
    with: other.principal,
    state: stateOf(deal),
    terms: turn.terms,
    by: turn.side === other.id ? other.principal : side.intent.principal,
    rank: null,
    score: Number(utility(limits, turn.terms).toFixed(6)),
    outside: breaches(ownLimits(side.grants), turn.terms),
  };
}
