// Opens negotiation sessions between two intents.
import { BOUNDS } from "../bounds.ts";
import { refused } from "../errors.ts";
import type { Deal, Intent } from "../model.ts";
import { needsBrief } from "../rules/authority.ts";
import { POLICIES } from "../rules/policies.ts";
import { fenceOf, opportunityId } from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { dealById, latestDeal } from "../store/deals.ts";
import { intentById, requestReview } from "../store/intents.ts";
import { enqueue } from "../store/outbox.ts";
import { addSession } from "../store/record.ts";
import { isAdmissible } from "../store/search.ts";

/** Opens the first session of two intents. Returns null if they have had one, or may not meet. */
export function openOpportunity(db: Database, intent: Intent, other: string): Deal | null {
  if (latestDeal(db, opportunityId(intent.id, other)) || !mayMeet(db, intent, other, 1))
    return null;
  return openSession(db, intent, other, 1);
}

export function openNextSession(db: Database, intent: Intent, other: string, atLeast = 1): Deal {
  const last = latestDeal(db, opportunityId(intent.id, other));
  if (last && last.ending === null && !last.done)
    throw refused(
      `Deal ${last.id} is not over; reject it, or mark it done, before another session.`,
    );
  const session = Math.max((last?.session ?? 0) + 1, atLeast);
  if (intent.fulfilled)
    throw refused(`The intent ${intent.name} has reached its quantity; raise that to go on.`);
  if (!mayMeet(db, intent, other, session))
    throw refused("Both intents must be active, and still share a network.");
  if (session > BOUNDS.sessions)
    throw refused(`These two have had ${BOUNDS.sessions} sessions, which is the limit.`);
  return openSession(db, intent, other, session);
}

/**
 * Whether two intents may negotiate. If the other is on another host, that host has the final say.
 */
function mayMeet(db: Database, intent: Intent, other: string, session: number): boolean {
  const theirs = intentById(db, other);
  if (intent.state !== "active" || intent.revoked || intent.fulfilled || !theirs) return false;
  if (session === 1 && !(intent.looking && theirs.looking)) return false;
  return theirs.venue === null ? isAdmissible(db, intent, other) : theirs.policy === intent.policy;
}

function openSession(db: Database, intent: Intent, other: string, session: number): Deal {
  const deal = dealById(db, addSession(db, intent.id, other, session)) as Deal;
  enqueue(db, deal, { op: "open", intent: intent.id, other, session }, fenceOf(deal, deal.opener));
  // The responder may have said more since the last session ended, so a later session needs a deal
  // review to write a new brief.
  if (session > 1 && !deal.responder.intent.away && needsBrief(deal.responder))
    requestReview(db, other);
  else requestReviewIfBriefNeeded(db, deal.responder.intent);
  return deal;
}

/**
 * Requests a deal review for an intent that has just been approached, if its policy needs a
 * separate brief for each deal.
 */
export function requestReviewIfBriefNeeded(db: Database, { id, policy }: Intent): void {
  if (!POLICIES[policy].usesStandingBrief) requestReview(db, id);
}
