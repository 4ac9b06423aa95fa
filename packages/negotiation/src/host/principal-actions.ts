// The actions on a deal that only a person may take. No speaker or reviewer can reach this code.

import { hireRequest } from "../away/requests.ts";
import { refused } from "../errors.ts";
import type { Deal, Intent, Side } from "../model.ts";
import { POLICIES } from "../rules/policies.ts";
import { sideIn, sidesOf } from "../rules/protocol.ts";
import { quantityFault } from "../rules/quantity.ts";
import { countDone } from "../store/commitments.ts";
import type { Database } from "../store/database.ts";
import { dealsOf, openDealsOf } from "../store/deals.ts";
import { bumpIntentVersion, intentById, requestReview, updateListing } from "../store/intents.ts";
import { enqueue } from "../store/outbox.ts";
import {
  addApproval,
  addCompletion,
  addHire,
  closeSession,
  completedBy,
  removeCompletion,
} from "../store/record.ts";
import { stateOf } from "./views.ts";

export function approve(db: Database, deal: Deal, side: Side, hash: string): void {
  if (!deal.agreement || deal.ending !== null)
    throw refused(`Deal ${deal.id} is ${stateOf(deal)}, so it has no terms to approve.`);
  if (hash !== deal.agreement.hash)
    throw refused("That is not the hash of the agreed terms; look at the deal again.");
  if (deal.approvals.includes(side.intent.id)) return;
  const fault = quantityFault(side);
  if (fault) throw refused(fault);
  addApproval(db, deal, side, hash);
  // The intent's other deals now wait, so discard the turns and acceptances that are under way.
  if (intentById(db, side.intent.id)?.fulfilled) bumpIntentVersion(db, side.intent);
  enqueue(db, deal, { op: "approve", deal: deal.id, hash });
}

export function withdraw(db: Database, deal: Deal, { intent }: Side): void {
  if (deal.done) throw refused(`Deal ${deal.id} is done, and cannot be taken back.`);
  if (deal.ending !== null) return;
  closeSession(db, deal, `${intent.principal} withdrew.`);
  enqueue(db, deal, { op: "end", deal: deal.id });
}

export function hire(db: Database, deal: Deal, side: Side): void {
  requireApproved(deal);
  if (deal.hirers.includes(side.intent.id)) return;
  addHire(db, deal, side);
  enqueue(db, deal, hireRequest(deal));
}

/**
 * Records a hire that `side` made on another machine. It overrides a `done` that the other side
 * entered by hand before hearing of it, since the work is yet to be verified.
 */
export function recordRemoteHire(db: Database, deal: Deal, side: Side): void {
  if (deal.hirers.includes(side.intent.id) || deal.approvals.length < 2) return;
  const isByHand = deal.done && deal.hirers.length === 0;
  if (isByHand && completedBy(db, deal) !== side.intent.id) undoCompletion(db, deal);
  addHire(db, deal, side);
}

function requireApproved(deal: Deal): void {
  if (stateOf(deal) !== "approved")
    throw refused(`Deal ${deal.id} is ${stateOf(deal)}; both must approve it first.`);
}

export function complete(db: Database, deal: Deal, side: Side, isVerified = false): void {
  if (deal.done) return;
  requireApproved(deal);
  if (deal.hirers.length > 0 && !isVerified)
    throw refused(`Deal ${deal.id} is done only once its work has been verified.`);
  enqueue(db, deal, { op: "done", deal: deal.id, verified: isVerified });
  recordCompletion(db, deal, side);
}

/**
 * Marks a deal done. An intent with no quantity then stops looking. One whose whole quantity is
 * done can never use its other deals, so those end.
 */
export function recordCompletion(db: Database, deal: Deal, by: Side): void {
  addCompletion(db, deal, by);
  for (const intent of localIntents(deal)) {
    if (intent.quantity === null) {
      if (POLICIES[intent.policy].hasTerms) setLooking(db, intent, false);
    } else if (countDone(db, intent.id) >= intent.quantity) {
      for (const other of dealsOf(db, intent.id))
        if (!other.approvals.includes(intent.id)) withdraw(db, other, sideIn(other, intent));
    }
  }
}

/** Takes back a `done` that crossed a withdrawal or a hire on its way between machines. */
export function undoCompletion(db: Database, deal: Deal): void {
  removeCompletion(db, deal);
  for (const intent of localIntents(deal))
    if (countDone(db, intent.id) === 0) setLooking(db, intent, true);
}

export function setLooking(db: Database, intent: Intent, looking: boolean): void {
  if (intent.looking === looking) return;
  updateListing(db, intent, { looking });
  bumpIntentVersion(db, intent);
  if (looking) requestReview(db, intent.id);
}

/** A guest's own machine decides when its intent has what it wanted. */
const localIntents = (deal: Deal) =>
  sidesOf(deal).flatMap(({ intent }) => (intent.away ? [] : intent));

/** Changes an intent's state. Closing it ends its open deals, but not those already agreed. */
export function setState(db: Database, intent: Intent, state: Intent["state"]): void {
  if (intent.state === state) return;
  bumpIntentVersion(db, intent, { state });
  for (const deal of state === "closed" ? openDealsOf(db, intent.id) : [])
    withdraw(db, deal, sideIn(deal, intent));
}
