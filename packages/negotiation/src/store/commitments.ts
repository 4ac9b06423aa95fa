// Counts the deals that a principal has approved for an intent, which its `quantity` limits.
import type { Commitment } from "../model.ts";
import type { Database } from "./database.ts";

/** The most commitments that a view or a message names. */
const NAMED = 6;

/**
 * An approval counts from the moment it is given, since the other side may add theirs at any time.
 * A deal that was ended here counts until its host has heard, since it may be done there already.
 */
const committed = (intent: string) => `deal_approvals a JOIN deal_sessions s ON s.id = a.deal
  WHERE a.intent = ${intent} AND (s.ending IS NULL
    OR EXISTS (SELECT 1 FROM deal_outbox o WHERE o.deal = s.id AND o.state != 'over'))`;

/** SQL for whether the row of `deal_intents` with this alias has reached its quantity. */
export const isFulfilled = (alias: string) => `iif(${alias}.quantity IS NULL, 0,
  ${alias}.quantity <= (SELECT count(*) FROM ${committed(`${alias}.id`)}))`;

export function commitmentsOf(db: Database, intent: string): Commitment[] {
  const other = "SELECT principal FROM deal_intents WHERE id = iif(opener = ?1, responder, opener)";
  const sql = `SELECT s.id, (${other}) AS name FROM ${committed("?1")} ORDER BY a.rowid LIMIT ?2`;
  const rows = db.all<{ id: string; name: string }>(sql, intent, NAMED);
  return rows.map(({ id, name }) => ({ id, with: name }));
}

export function countDone(db: Database, intent: string): number {
  const sql = `SELECT count(*) AS deals FROM deal_approvals a JOIN deal_completions USING (deal)
    WHERE a.intent = ?`;
  return db.get<{ deals: number }>(sql, intent)?.deals ?? 0;
}
