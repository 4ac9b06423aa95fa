import type { GuestRequest } from "../away/requests.ts";
import type { Deal, Fence } from "../model.ts";
import type { Database } from "./database.ts";

export interface OutboxEntry {
  seq: number;
  deal: string;
  request: GuestRequest;
  fence: Fence | null;
  /** It may have arrived. */
  tried: boolean;
  state: "due" | "pending" | "over";
}

/** Does nothing for a deal that this host keeps. With a `fence`, it is sent only while that holds. */
export function enqueue(
  db: Database,
  deal: Deal,
  request: GuestRequest,
  fence: Fence | null = null,
): void {
  if (deal.venue === null) return;
  const sql = "INSERT INTO deal_outbox (deal, request, fence) VALUES (?, ?, ?)";
  db.run(sql, deal.id, JSON.stringify(request), fence && JSON.stringify(fence));
}

/** For a letter that need never be kept twice. */
export function enqueueAgain(db: Database, deal: Deal, request: GuestRequest): void {
  const sql = "UPDATE deal_outbox SET state = 'due' WHERE deal = ? AND request = ? RETURNING seq";
  if (db.all(sql, deal.id, JSON.stringify(request)).length === 0) enqueue(db, deal, request);
}

export const outboxEntry = (db: Database, seq: number) =>
  select(db, "seq = ?", [seq])[0] as OutboxEntry;
export const outboxOf = (db: Database, deal: string) => select(db, "deal = ?", [deal]);

/** What one principal owes one host. */
export function unfinishedEntries(
  db: Database,
  venue: string,
  principal: string,
  after: number,
  limit: number,
) {
  const hasSide = (where: string) => `EXISTS (SELECT 1 FROM deal_sessions s JOIN deal_intents i
    ON i.id IN (opener, responder) WHERE s.id = deal AND ${where})`;
  const sides = `${hasSide("venue = ?")} AND ${hasSide("venue IS NULL AND principal = ?")}`;
  return select(db, `state != 'over' AND seq > ? AND ${sides}`, [after, venue, principal], limit);
}

/** One that is over stays so, whatever another process goes on to hear of it. */
export function updateEntry(db: Database, { seq, tried, state }: OutboxEntry): void {
  db.run(
    "UPDATE deal_outbox SET tried = ?, state = ? WHERE seq = ? AND state != 'over'",
    +tried,
    state,
    seq,
  );
}

/** False if that was noted already. */
export function recordSearch(
  db: Database,
  intent: string,
  venue: string,
  networks: string[],
): boolean {
  const sql = `INSERT INTO deal_searches VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET networks = excluded.networks WHERE networks != excluded.networks RETURNING 1`;
  return db.all(sql, intent, venue, JSON.stringify(networks)).length > 0;
}

export function forgetSearch(db: Database, intent: string, venue: string): void {
  db.run("DELETE FROM deal_searches WHERE intent = ? AND venue = ?", intent, venue);
}

/** Those that `venue` keeps, or with none, this host. */
export function countOpenDeals(
  db: Database,
  principal: string,
  venue: string | null = null,
): number {
  const sql = `SELECT count(*) AS deals FROM deal_intents mine JOIN deal_sides ON intent = mine.id
    JOIN deal_sessions USING (opportunity) JOIN deal_intents other ON other.id = iif(opener = mine.id, responder, opener)
    WHERE mine.principal = ? AND mine.venue IS NULL AND open AND other.venue IS ?`;
  return db.get<{ deals: number }>(sql, principal, venue)?.deals ?? 0;
}

function select(
  db: Database,
  where: string,
  values: (string | number)[],
  limit = -1,
): OutboxEntry[] {
  type Row = Omit<OutboxEntry, "request" | "fence"> & { request: string; fence: string | null };
  return db
    .all<Row>(`SELECT * FROM deal_outbox WHERE ${where} ORDER BY seq LIMIT ?`, ...values, limit)
    .map((row) => ({
      ...row,
      tried: Boolean(row.tried),
      request: JSON.parse(row.request),
      fence: row.fence === null ? null : JSON.parse(row.fence),
    }));
}
