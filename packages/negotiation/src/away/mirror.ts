// Copies a host's public record of deals into a guest's database. The host is not trusted about the
// guest's own side: a turn, confirmation or approval of ours counts only if we really sent it.
import { isDeepStrictEqual } from "node:util";
import { BOUNDS } from "../bounds.ts";
import { requestReviewIfBriefNeeded } from "../host/opening.ts";
import { recordCompletion, recordRemoteHire, undoCompletion } from "../host/principal-actions.ts";
import type { Deal, Intent, Move, SearchMatch, Side } from "../model.ts";
import * as protocol from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { dealById, latestDeal } from "../store/deals.ts";
import { intentById, putIntent, requestReview } from "../store/intents.ts";
import { countOpenDeals, enqueueAgain, outboxOf } from "../store/outbox.ts";
import * as record from "../store/record.ts";
import { hireRequest, type PublicDeal } from "./requests.ts";

/**
 * Stores a copy of a counterpart's intent. Returns false, storing nothing, if its id is already
 * known from elsewhere or its principal has the guest's own name.
 */
export function copyIntent(
  db: Database,
  venue: string,
  mine: Intent,
  { id, principal, intent }: SearchMatch,
): boolean {
  const known = intentById(db, id);
  if (principal === mine.principal || (known && known.venue !== venue)) return false;
  putIntent(db, { id, principal, name: id, venue, text: intent, policy: mine.policy }, []);
  return true;
}

/** Brings the local copy of a deal up to date. Returns its id, or null if it was rejected. */
export function copyDeal(
  db: Database,
  venue: string,
  mine: Intent,
  theirs: PublicDeal,
): string | null {
  const id = copyIntent(db, venue, mine, theirs.counterpart)
    ? sessionFor(db, venue, mine, theirs)
    : null;
  if (id === null) return null;
  const now = () => dealById(db, id) as Deal;
  if (now().turns.length === 0 && now().opener.intent.away === theirs.youOpen)
    record.swapRoles(db, now());

  for (const move of theirs.turns.slice(now().turns.length)) {
    const deal = now();
    if (!protocol.isOpen(deal)) break;
    if (isAuthorisedTurn(db, deal, move)) record.addTurn(db, deal, protocol.asRecorded(deal, move));
    else
      record.closeSession(
        db,
        deal,
        "The host's record holds a turn that this side did not make or allow.",
      );
  }

  const { agreement } = now();
  const other = now().opener.intent.away ? now().opener : now().responder;
  if (theirs.theyApproved && agreement) record.addApproval(db, now(), other, agreement.hash);
  if (theirs.theyHire) recordRemoteHire(db, now(), other);
  copyOutcome(db, now(), other, theirs);

  const deal = now();
  if (deal.hirers.includes(mine.id) && theirs.youHire === false && theirs.ending === null)
    enqueueAgain(db, deal, hireRequest(deal));
  if (deal.ending !== null && theirs.ending === null && !theirs.done)
    enqueueAgain(db, deal, { op: "end", deal: id });
  return id;
}

/**
 * Copies that a deal has ended or is done. If that crossed the opposite word from us, which is
 * still in transit, the host heard the other side first and its record stands.
 */
function copyOutcome(db: Database, deal: Deal, other: Side, { ending, done }: PublicDeal): void {
  if (ending !== null && deal.ending === null && (!deal.done || deal.inTransit)) {
    if (deal.done) undoCompletion(db, deal);
    record.closeSession(db, deal, ending);
  }
  const weHire = deal.hirers.some((hirer) => hirer !== other.intent.id);
  if (!done || ending !== null || deal.done || weHire || deal.approvals.length < 2) return;
  if (deal.ending !== null && !deal.inTransit) return;
  if (deal.ending !== null) record.closeSession(db, deal, null);
  recordCompletion(db, deal, other);
}

function sessionFor(db: Database, venue: string, mine: Intent, theirs: PublicDeal): string | null {
  const { counterpart, session, youOpen } = theirs;
  const opportunity = protocol.opportunityId(mine.id, counterpart.id);
  const id = protocol.dealId(opportunity, session);
  const last = latestDeal(db, opportunity);
  // A deal's id is a short hash, which a host could make collide with another pair's.
  if (
    last &&
    !protocol.sidesOf(last).every(({ intent }) => [mine.id, counterpart.id].includes(intent.id))
  )
    return null;
  if (dealById(db, id)) return id;
  if (last && last.session > session) return null;
  if (last && protocol.isOpen(last)) record.closeSession(db, last, "A later session began.");
  const isFull = countOpenDeals(db, mine.principal, venue) >= BOUNDS.guestDeals;
  record.addSession(
    db,
    youOpen ? mine.id : counterpart.id,
    youOpen ? counterpart.id : mine.id,
    session,
  );
  const deal = dealById(db, id) as Deal;
  if (isFull)
    record.closeSession(
      db,
      deal,
      `${BOUNDS.guestDeals} deals are open at that host, which is the limit.`,
    );
  // The principal may have said more since the last session ended, so a later session needs a deal
  // review to write a new brief.
  else if (session > 1) requestReview(db, mine.id);
  else requestReviewIfBriefNeeded(db, mine);
  return id;
}

/**
 * Whether a turn in the host's record is legal, and is backed by our outbox where it involves us.
 */
function isAuthorisedTurn(db: Database, deal: Deal, move: Move): boolean {
  if (protocol.protocolFault(deal, move)) return false;
  const sent = outboxOf(db, deal.id).flatMap(({ tried, request }) =>
    tried && "turns" in request && request.turns === deal.turns.length ? request : [],
  );
  if (!protocol.sideToMove(deal).intent.away)
    return sent.some((request) => request.op === "move" && isDeepStrictEqual(request.move, move));
  return (
    move.action !== "accept" || sent.some((request) => request.op === "confirm" && request.stands)
  );
}
