// Stores a guest's dealings with other hosts: the requests to send, and the searches already made.
import type { GuestRequest } from "../away/requests.ts";
import type { Deal, Fence } from "../model.ts";
import type { Database } from "./database.ts";

export interface OutboxEntry {
  seq: number;
  deal: string;
  request: GuestRequest;
  fence: Fence | null;
  /** Whether sending was attempted, in which case the host may have received the request. */
  tried: boolean;
  state: "due" | "pending" | "over";
}

/**
 * Queues a request for the deal's host, unless that is this host. With a `fence`, the request is
 * sent only if the fence still holds.
 */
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

/** Like `enqueue`, but reuses the entry of an identical request instead of storing a second. */
export function enqueueAgain(db: Database, deal: Deal, request: GuestRequest): void {
  const sql = "UPDATE deal_outbox SET state = 'due' WHERE deal = ? AND request = ? RETURNING seq";
  if (db.all(sql, deal.id, JSON.stringify(request)).length === 0) enqueue(db, deal, request);
}

export const outboxEntry = (db: Database, seq: number) =>
  select(db, "seq = ?", [seq])[0] as OutboxEntry;
export const outboxOf = (db: Database, deal: string) => select(db, "deal = ?", [deal]);

/** One principal's requests to one host that are unsent or still pending there. */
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

/** Updates an outbox entry. A finished entry is never reopened, even by another process. */
export function updateEntry(db: Database, { seq, tried, state }: OutboxEntry): void {
  db.run(
    "UPDATE deal_outbox SET tried = ?, state = ? WHERE seq = ? AND state != 'over'",
    +tried,
    state,
    seq,
  );
}

/** Records that an intent searched these networks of a host. Returns false if it already had. */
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

/** Counts a principal's open deals at the host `venue` or, by default, at this host. */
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
