// What a principal is told at once about the effect of their own words.
import { refused } from "../errors.ts";
import type { Deal, Intent } from "../model.ts";
import { POLICIES } from "../rules/policies.ts";
import { isOpen, otherSide, sideIn } from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { dealsOf, latestDeal } from "../store/deals.ts";
import { stateOf } from "./views.ts";

/** What became of a message or an answer, in sentences for the person who gave it. */
export interface Receipt {
  notes: string[];
}

const MAX_NAMED = 3;

const isSettled = (deal: Deal) => ["agreed", "approved"].includes(stateOf(deal));

/** Refuses a message about a deal whose terms are settled, since no agent would act on it. */
export function requireBargaining(db: Database, opportunity: string | null): void {
  const deal = opportunity === null ? undefined : latestDeal(db, opportunity);
  if (deal && isSettled(deal))
    throw refused(
      `Deal ${deal.id} is already ${stateOf(deal)}, so a message would change nothing. ` +
        "To withdraw, reject it; to bargain again, reopen it after that.",
    );
}

export function messageReceipt(db: Database, intent: Intent, opportunity: string | null): Receipt {
  const deal = opportunity === null ? undefined : latestDeal(db, opportunity);
  if (deal && !isOpen(deal))
    return { notes: [`Deal ${deal.id} is over, so this applies only if it is reopened.`] };
  const notes = [
    `${deal ? `Deal ${deal.id} is` : "Your deals are"} held until your agent has read this.`,
    POLICIES[intent.policy].hasTerms
      ? "This message changes no limit and ends no deal by itself."
      : "This message ends no deal by itself.",
    "Unless a model reviews your messages, your agent will wait for your word before it goes on.",
  ];
  const settled = deal ? [] : dealsOf(db, intent.id).filter(isSettled);
  const names = settled
    .slice(0, MAX_NAMED)
    .map((one) => `${one.id} with ${otherSide(one, sideIn(one, intent)).intent.principal}`);
  if (settled.length > MAX_NAMED) names.push(`${settled.length - MAX_NAMED} more`);
  if (names.length > 0)
    notes.push(
      `It does not affect what is already agreed: ${names.join(", ")}. To withdraw, reject the deal.`,
    );
  return { notes };
}
