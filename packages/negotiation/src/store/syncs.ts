// Records when a guest last heard from each host.
import type { Database } from "./database.ts";

/** An idle guest polls several times a second, and should not write to disk as often. */
const PRECISION_MS = 10_000;

export function lastSync(db: Database, venue: string, principal: string): number | null {
  const sql = "SELECT at FROM deal_syncs WHERE venue = ? AND principal = ?";
  return db.get<{ at: number }>(sql, venue, principal)?.at ?? null;
}

export function recordSync(db: Database, venue: string, principal: string): void {
  const now = Date.now();
  if (Math.abs(now - (lastSync(db, venue, principal) ?? 0)) < PRECISION_MS) return;
  const sql = "INSERT OR REPLACE INTO deal_syncs VALUES (?, ?, ?)";
  db.write(() => db.run(sql, venue, principal, now));
}
