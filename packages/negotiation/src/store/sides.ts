// Updates one side of a deal. Every update increases the side's version, which discards any turn of
// that side that is under way.
import type { Database } from "./database.ts";

const BUMP_VERSION = "UPDATE deal_sides SET version = version + 1";
const WHERE_SIDE = "WHERE intent = ? AND opportunity = ?";

export function interruptSide(db: Database, intent: string, opportunity: string): void {
  db.run(`${BUMP_VERSION} ${WHERE_SIDE}`, intent, opportunity);
}

export function restartSide(db: Database, intent: string, opportunity: string): void {
  db.run(
    `${BUMP_VERSION}, refusals = 0, refused = NULL, stall = NULL ${WHERE_SIDE}`,
    intent,
    opportunity,
  );
}

/**
 * Restarts an intent's stalled deals, except those with an open question. Those stay stalled, so
 * that withdrawing the question cannot resume them.
 */
export function restartStalledSides(db: Database, intent: string): void {
  db.run(
    `${BUMP_VERSION}, refusals = 0, refused = NULL, stall = NULL, stalls = 0 WHERE intent = ? AND stall NOT NULL AND NOT EXISTS (
       SELECT 1 FROM deal_questions q
       WHERE q.intent = deal_sides.intent AND q.opportunity = deal_sides.opportunity AND state = 'open')`,
    intent,
  );
}

export function addRefusal(db: Database, intent: string, opportunity: string, cause: string): void {
  db.run(
    `${BUMP_VERSION}, refusals = refusals + 1, refused = ? ${WHERE_SIDE}`,
    cause,
    intent,
    opportunity,
  );
}

export function stallSide(db: Database, intent: string, opportunity: string, reason: string): void {
  db.run(
    `${BUMP_VERSION}, stall = ?, stalls = stalls + 1 ${WHERE_SIDE}`,
    reason,
    intent,
    opportunity,
  );
}
