// What a guest owes its host: whether each letter may still leave, and what the host's receipt means here.
import { OFFER_GONE, refuse } from "../host/turns.ts";
import type { Deal, Side } from "../model.ts";
import { isOfferAuthorised, obstacleOf } from "../rules/authority.ts";
import { fenceHolds, fenceOf, isOpen } from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { dealById } from "../store/deals.ts";
import { enqueue, type OutboxEntry, outboxEntry, outboxOf, updateEntry } from "../store/outbox.ts";
import { closeSession } from "../store/record.ts";
import type { RequestResult } from "./requests.ts";

/** Says whether our offer stands, once for each acceptance. While this side is held or paused, the answer waits. */
export function answerConfirmation(db: Database, id: string, revision: number): void {
  const deal = dealById(db, id) as Deal;
  const { opener } = deal;
  if (!isOpen(deal) || deal.inTransit || opener.intent.away || obstacleOf(deal, opener)) return;
  const isAnswer = ({ request, fence }: OutboxEntry) =>
    request.op === "confirm" &&
    request.revision === revision &&
    fence &&
    fenceHolds(deal, opener, fence);
  if (outboxOf(db, id).some(isAnswer)) return;
  const about = { deal: id, turns: deal.turns.length, revision };
  enqueue(
    db,
    deal,
    { op: "confirm", ...about, stands: isOfferAuthorised(deal) },
    fenceOf(deal, opener),
  );
}

/** Whether to send a letter now. What an agent said is dropped if its authority has moved since. */
export function prepareToSend(db: Database, seq: number): boolean {
  const entry = outboxEntry(db, seq);
  const { request, fence, state, tried } = entry;
  const [deal, side] = dealOf(db, entry);
  const drop = () => {
    updateEntry(db, { ...entry, state: "over" });
    return false;
  };
  if (state === "over") return false;
  if (request.op === "open") {
    const mayOpen = !side.intent.revoked && side.intent.epoch === fence?.epoch;
    // One that may have arrived is sent again, so that the host's record can be ended too.
    if (!tried && isOpen(deal) && !mayOpen) {
      closeSession(db, deal, "It was not opened, because the agent's authority had ended.");
      // The other side may have opened the same session.
      enqueue(db, deal, { op: "end", deal: deal.id });
    }
    if (!tried && !(isOpen(deal) && mayOpen)) return drop();
  } else if (fence && !fenceHolds(deal, side, fence)) {
    if (tried && isOpen(deal) && request.op === "move" && request.move.action === "accept")
      enqueue(db, deal, { op: "retract", deal: deal.id, turns: request.turns });
    return drop();
  }
  updateEntry(db, { ...entry, tried: true });
  return state === "due";
}

/** The host's record has been copied since it gave this receipt. */
export function applyResult(db: Database, seq: number, { outcome, cause }: RequestResult): void {
  const entry = outboxEntry(db, seq);
  const [deal, side] = dealOf(db, entry);
  const { request, fence } = entry;
  const isPending =
    outcome === "pending" && request.op === "move" && request.move.action === "accept";
  updateEntry(db, { ...entry, state: isPending ? "pending" : "over" });
  if (isPending || !isOpen(deal)) return;
  if (request.op === "open" && outcome !== "recorded" && deal.turns.length === 0)
    closeSession(db, deal, `It could not be opened. ${cause ?? "The host refused it."}`);
  // The speaker is told the cause, so it is never in the host's own words.
  if (request.op === "move" && fence && fenceHolds(deal, side, fence))
    refuse(
      db,
      deal,
      side,
      cause === OFFER_GONE ? OFFER_GONE : "The host did not record that turn.",
    );
}

/** Our acceptance no longer waits at the host. If the deal is still open, the opener turned it down. */
export function endPendingAcceptance(db: Database, { seq }: OutboxEntry): void {
  applyResult(db, seq, { outcome: "refused", cause: OFFER_GONE });
}

function dealOf(db: Database, entry: OutboxEntry): [Deal, Side] {
  const deal = dealById(db, entry.deal) as Deal;
  return [deal, deal.opener.intent.venue === null ? deal.opener : deal.responder];
}
