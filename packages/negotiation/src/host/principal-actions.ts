// The actions on a deal that only a person may take. No speaker or reviewer can reach this code.
import { refused } from "../errors.ts";
import type { Deal, Intent, Side } from "../model.ts";
import { sideIn } from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { openDealsOf } from "../store/deals.ts";
import { bumpIntentVersion } from "../store/intents.ts";
import { enqueue } from "../store/outbox.ts";
import { addApproval, addCompletion, addHire, closeSession } from "../store/record.ts";
import { stateOf } from "./views.ts";

export function approve(db: Database, deal: Deal, side: Side, hash: string): void {
  if (!deal.agreement || deal.ending !== null)
    throw refused(`Deal ${deal.id} is ${stateOf(deal)}, so it has no terms to approve.`);
  if (hash !== deal.agreement.hash)
    throw refused("That is not the hash of the agreed terms; look at the deal again.");
  if (deal.approvals.includes(side.intent.id)) return;
  addApproval(db, deal, side, hash);
  enqueue(db, deal, { op: "approve", deal: deal.id, hash });
}

export function withdraw(db: Database, deal: Deal, { intent }: Side): void {
  if (deal.done) throw refused(`Deal ${deal.id} is done, and cannot be taken back.`);
  if (deal.ending !== null) return;
  closeSession(db, deal, `${intent.principal} withdrew.`);
  enqueue(db, deal, { op: "end", deal: deal.id });
}

export function hire(db: Database, deal: Deal): void {
  requireApproved(deal);
  addHire(db, deal);
}

function requireApproved(deal: Deal): void {
  if (stateOf(deal) !== "approved")
    throw refused(`Deal ${deal.id} is ${stateOf(deal)}; both must approve it first.`);
}

export function complete(db: Database, deal: Deal, side: Side, isVerified = false): void {
  if (deal.done) return;
  requireApproved(deal);
  if (deal.hired && !isVerified)
    throw refused(`Deal ${deal.id} is done only once its work has been verified.`);
  addCompletion(db, deal, side);
  enqueue(db, deal, { op: "done", deal: deal.id });
}

/** Changes an intent's state. Closing it ends its open deals, but not those already agreed. */
export function setState(db: Database, intent: Intent, state: Intent["state"]): void {
  if (intent.state === state) return;
  bumpIntentVersion(db, intent, { state });
  for (const deal of state === "closed" ? openDealsOf(db, intent.id) : [])
    withdraw(db, deal, sideIn(deal, intent));
}
