// Each of these moves the side's version, and so stops a turn that is under way.
import type { Database } from "./database.ts";

const MOVE = "UPDATE deal_sides SET version = version + 1";
const ONE = "WHERE intent = ? AND opportunity = ?";

export function interruptSide(db: Database, intent: string, opportunity: string): void {
  db.run(`${MOVE} ${ONE}`, intent, opportunity);
}

export function restartSide(db: Database, intent: string, opportunity: string): void {
  db.run(`${MOVE}, refusals = 0, refused = NULL, stall = NULL ${ONE}`, intent, opportunity);
}

/** One that waits for an answer stays stalled, or retiring its question would let it go on. */
export function restartStalledSides(db: Database, intent: string): void {
  db.run(
    `${MOVE}, refusals = 0, refused = NULL, stall = NULL, stalls = 0 WHERE intent = ? AND stall NOT NULL AND NOT EXISTS (
       SELECT 1 FROM deal_questions q
       WHERE q.intent = deal_sides.intent AND q.opportunity = deal_sides.opportunity AND state = 'open')`,
    intent,
  );
}

export function addRefusal(db: Database, intent: string, opportunity: string, cause: string): void {
  db.run(`${MOVE}, refusals = refusals + 1, refused = ? ${ONE}`, cause, intent, opportunity);
}

export function stallSide(db: Database, intent: string, opportunity: string, reason: string): void {
  db.run(`${MOVE}, stall = ?, stalls = stalls + 1 ${ONE}`, reason, intent, opportunity);
}
