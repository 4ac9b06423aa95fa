// Writes to a deal's public record. The caller has checked the rules, in the same transaction.
import type { Deal, Move, Side } from "../model.ts";
import {
  dealId,
  endingAfter,
  hashOf,
  opportunityId,
  sidesOf,
  sideToMove,
} from "../rules/protocol.ts";
import { lastInputOn, retireQuestions } from "./conversation.ts";
import type { Database } from "./database.ts";
import { requestReview } from "./intents.ts";
import { restartSide } from "./sides.ts";

export function addSession(
  db: Database,
  opener: string,
  responder: string,
  session: number,
): string {
  const opportunity = opportunityId(opener, responder);
  const id = dealId(opportunity, session);
  for (const intent of [opener, responder]) {
    db.run(
      `INSERT INTO deal_sides (opportunity, intent, opened_after) VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET stalls = 0, opened_after = excluded.opened_after`,
      ...[opportunity, intent, lastInputOn(db, intent, opportunity)],
    );
    restartSide(db, intent, opportunity);
  }
  db.run(
    `INSERT INTO deal_sessions (id, opportunity, session, opener, responder)
     VALUES (?, ?, ?, ?, ?)`,
    ...[id, opportunity, session, opener, responder],
  );
  /** Gives a deal the highest revision, so that guests fetch it at their next sync. */
  bumpRevision(db, id);
  return id;
}

export function swapRoles(db: Database, deal: Deal): void {
  db.run("UPDATE deal_sessions SET opener = responder, responder = opener WHERE id = ?", deal.id);
  for (const { intent } of sidesOf(deal)) restartSide(db, intent.id, deal.opportunity);
}

export function addTurn(db: Database, deal: Deal, move: Move): void {
  const { id: intent } = sideToMove(deal).intent;
  db.run(
    "INSERT INTO deal_turns VALUES (?, ?, ?, ?, ?)",
    ...[deal.id, deal.turns.length, intent, JSON.stringify(move), Date.now()],
  );
  db.run(
    `UPDATE deal_sides SET refusals = 0, refused = NULL, stalls = 0
     WHERE intent = ? AND opportunity = ?`,
    ...[intent, deal.opportunity],
  );
  const ending = endingAfter(deal, move);
  if (move.action === "accept") {
    const terms = move.terms ?? {};
    db.run(
      "INSERT INTO deal_agreements VALUES (?, ?, ?, ?)",
      deal.id,
      JSON.stringify(terms),
      hashOf(terms),
      Date.now(),
    );
    // Deals compete for a limited quantity, so a review may use this one as a floor for the rest.
    for (const { intent } of sidesOf(deal))
      if (intent.quantity !== null && hasOtherOpenDeal(db, intent.id, deal))
        requestReview(db, intent.id);
  }
  if (ending || move.action === "accept") closeSession(db, deal, ending);
  else bumpRevision(db, deal.id);
}

function hasOtherOpenDeal(db: Database, intent: string, { id }: Deal): boolean {
  const sql = `SELECT 1 FROM deal_sides JOIN deal_sessions USING (opportunity)
    WHERE intent = ? AND open AND id != ? LIMIT 1`;
  return db.get(sql, intent, id) !== undefined;
}

/** Closes a deal's session. A null `ending` means that it closed with an agreement. */
export function closeSession(db: Database, deal: Deal, ending: string | null): void {
  db.run(
    "UPDATE deal_sessions SET open = 0, acceptance = NULL, ending = ? WHERE id = ?",
    ending,
    deal.id,
  );
  for (const { intent } of sidesOf(deal)) retireQuestions(db, intent.id, deal.opportunity);
  // An approval that falls through frees a place, so the agent looks for whom it missed meanwhile.
  for (const { intent } of sidesOf(deal))
    if (intent.fulfilled && deal.approvals.includes(intent.id)) requestReview(db, intent.id);
  bumpRevision(db, deal.id);
}

export function setAcceptance(db: Database, deal: Deal, acceptance: Deal["acceptance"]): void {
  db.run(
    "UPDATE deal_sessions SET acceptance = ? WHERE id = ?",
    acceptance && JSON.stringify(acceptance),
    deal.id,
  );
  bumpRevision(db, deal.id);
}

export function addApproval(db: Database, deal: Deal, { intent }: Side, hash: string): void {
  db.run(
    "INSERT OR IGNORE INTO deal_approvals VALUES (?, ?, ?, ?)",
    deal.id,
    intent.id,
    hash,
    Date.now(),
  );
  bumpRevision(db, deal.id);
}

export function addHire(db: Database, deal: Deal, { intent }: Side): void {
  db.run("INSERT OR IGNORE INTO deal_hirers VALUES (?, ?)", deal.id, intent.id);
  bumpRevision(db, deal.id);
}

export function addCompletion(db: Database, deal: Deal, { intent }: Side): void {
  db.run("INSERT OR IGNORE INTO deal_completions VALUES (?, ?, ?)", deal.id, intent.id, Date.now());
  bumpRevision(db, deal.id);
}

/** The id of the intent whose side marked the deal done, if one has. */
export function completedBy(db: Database, deal: Deal): string | undefined {
  const sql = "SELECT intent FROM deal_completions WHERE deal = ?";
  return db.get<{ intent: string }>(sql, deal.id)?.intent;
}

export function removeCompletion(db: Database, deal: Deal): void {
  db.run("DELETE FROM deal_completions WHERE deal = ?", deal.id);
  bumpRevision(db, deal.id);
}

function bumpRevision(db: Database, deal: string): void {
  db.run(
    `UPDATE deal_sessions SET revision = (SELECT max(revision) + 1 FROM deal_sessions)
     WHERE id = ?`,
    deal,
  );
}
