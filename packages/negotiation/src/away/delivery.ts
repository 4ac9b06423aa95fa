// The rules for a guest's outbox: whether each queued request may still be sent to the host, and
// how the host's answer changes the local deal.
import { OFFER_GONE, refuse } from "../host/turns.ts";
import type { Deal, Side } from "../model.ts";
import { isOfferAuthorised, obstacleOf } from "../rules/authority.ts";
import { fenceHolds, fenceOf, isOpen } from "../rules/protocol.ts";
import type { Database } from "../store/database.ts";
import { dealById } from "../store/deals.ts";
import { enqueue, type OutboxEntry, outboxEntry, outboxOf, updateEntry } from "../store/outbox.ts";
import { closeSession } from "../store/record.ts";
import type { RequestResult } from "./requests.ts";

/**
 * Queues our answer to the host's question "does your offer still hold?", once for each acceptance.
 * While this side is held or paused, no answer is queued.
 */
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

/**
 * Decides whether to send an outbox entry now. An agent's request is dropped if the agent's
 * authority has changed since it was queued.
 */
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
    // An `open` that was already tried may have reached the host, so it is sent again and the
    // host's copy can be ended too. Only an untried one is closed here.
    if (!tried && isOpen(deal) && !mayOpen) {
      closeSession(db, deal, "It was not opened, because the agent's authority had ended.");
      // The other side may have opened the same session at the host, so end it there too.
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

/**
 * Applies the host's answer to an outbox entry. Call it only after copying the host's latest record
 * of the deal.
 */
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
  // The cause goes into the speaker's prompt, so the host's untrusted wording is never used.
  if (request.op === "move" && fence && fenceHolds(deal, side, fence))
    refuse(
      db,
      deal,
      side,
      cause === OFFER_GONE ? OFFER_GONE : "The host did not record that turn.",
    );
}

/**
 * Handles an acceptance of ours that is no longer pending at the host. If the deal is still open,
 * the opener turned it down.
 */
export function endPendingAcceptance(db: Database, { seq }: OutboxEntry): void {
  applyResult(db, seq, { outcome: "refused", cause: OFFER_GONE });
}

function dealOf(db: Database, entry: OutboxEntry): [Deal, Side] {
  const deal = dealById(db, entry.deal) as Deal;
  return [deal, deal.opener.intent.venue === null ? deal.opener : deal.responder];
}
