// A guest's copy of the public record. The host is not trusted with this side's part of it: a turn, a confirmation or
// an approval of ours counts only if it really left from here.
import { isDeepStrictEqual } from "node:util";
import { welcome } from "../host/opening.ts";
import { OFFER_GONE, refuse } from "../host/turns.ts";
import { stateOf } from "../host/views.ts";
import type { Candidate, Deal, Intent, Move } from "../model.ts";
import { obstacleOf, offerStands } from "../rules/authority.ts";
import * as protocol from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { dealById, latestDeal } from "../store/deals.ts";
import { intentById, putIntent } from "../store/intents.ts";
import { lettersOf, markLetter, post } from "../store/outbox.ts";
import * as record from "../store/record.ts";
import type { PublicDeal, Request } from "./requests.ts";

/** False if the id is one that this store knows from elsewhere, or the name could pass for the guest's own. */
export function copyIntent(db: Database, venue: string, mine: Intent, { id, principal, intent }: Candidate): boolean {
  const known = intentById(db, id);
  if (principal === mine.principal || (known && known.venue !== venue)) return false;
  putIntent(db, { id, principal, name: id, venue, text: intent, policy: mine.policy }, []);
  return true;
}

export function copyDeal(db: Database, venue: string, mine: Intent, theirs: PublicDeal): void {
  if (!copyIntent(db, venue, mine, theirs.counterpart)) return;
  const id = sessionFor(db, mine, theirs);
  if (id === null) return;
  const now = () => dealById(db, id) as Deal;
  if (now().turns.length === 0 && now().opener.intent.away === theirs.youOpen) record.swapRoles(db, now());

  for (const move of theirs.turns.slice(now().turns.length)) {
    const deal = now();
    if (!protocol.isOpen(deal)) break;
    if (isGenuine(db, deal, move)) record.addTurn(db, deal, protocol.asRecorded(deal, move));
    else record.closeSession(db, deal, "The host's record holds a turn that this side did not make or allow.");
  }

  const deal = now();
  const other = deal.opener.intent.away ? deal.opener : deal.responder;
  if (theirs.ending !== null && deal.ending === null && !deal.done) record.closeSession(db, deal, theirs.ending);
  if (theirs.theyApproved && deal.agreement) record.addApproval(db, deal, other, deal.agreement.hash);
  if (theirs.done && !deal.hired && stateOf(now()) === "approved") record.addCompletion(db, deal, other);
  if (!theirs.confirming) endPendingAcceptance(db, now());
}

/** Says whether our offer stands. While this side is held, the answer waits. */
export function answerConfirmation(db: Database, id: string): void {
  const deal = dealById(db, id);
  if (!deal || !protocol.isOpen(deal) || deal.inTransit || deal.opener.intent.away) return;
  if (obstacleOf(deal, deal.opener)?.pauses === false) return;
  const request: Request = { op: "confirm", deal: id, turns: deal.turns.length, stands: offerStands(deal) };
  post(db, deal, request, protocol.fenceOf(deal, deal.opener));
}

function sessionFor(db: Database, mine: Intent, { counterpart, session, youOpen }: PublicDeal): string | null {
  const opportunity = protocol.opportunityId(mine.id, counterpart.id);
  const id = protocol.dealId(opportunity, session);
  if (dealById(db, id)) return id;
  const last = latestDeal(db, opportunity);
  if (last && protocol.isOpen(last) && last.session < session) record.closeSession(db, last, "A later session began.");
  else if (last && protocol.isOpen(last)) return null;
  welcome(db, mine);
  return record.addSession(db, youOpen ? mine.id : counterpart.id, youOpen ? counterpart.id : mine.id, session);
}

function isGenuine(db: Database, deal: Deal, move: Move): boolean {
  const about = { deal: deal.id, turns: deal.turns.length };
  const wasSent = (request: Request) =>
    lettersOf(db, deal.id).some((letter) => letter.tried && isDeepStrictEqual(letter.request, request));
  if (protocol.protocolFault(deal, move)) return false;
  if (!protocol.sideToMove(deal).intent.away) return wasSent({ op: "move", ...about, move });
  return move.action !== "accept" || wasSent({ op: "confirm", ...about, stands: true });
}

/** Our acceptance no longer waits at the host. If the deal is still open, the opener turned it down. */
function endPendingAcceptance(db: Database, deal: Deal): void {
  for (const letter of lettersOf(db, deal.id).filter(({ state }) => state === "pending")) {
    markLetter(db, { ...letter, state: "over" });
    if (letter.fence && protocol.fenceHolds(deal, deal.responder, letter.fence))
      refuse(db, deal, deal.responder, OFFER_GONE);
  }
}
