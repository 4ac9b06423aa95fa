// Reads and writes principals and their intents.
import type { Intent } from "../model.ts";
import { isFulfilled } from "./commitments.ts";
import type { Database } from "./database.ts";

/** The name of the default executor, which acts for principals that were not handed over. */
export const HOST = "host";

const SELECT = `
  SELECT id, principal, i.name, venue, text, policy, state, revoked, version, wakes, wakes_seen AS wakesSeen,
    side, quantity, looking, ${isFulfilled("i")} AS fulfilled, manual_wake AS manualWake,
    read_to AS readTo, coalesce(executor, '') AS executor, coalesce(epoch, 0) AS epoch, coalesce(away, 1) AS away
  FROM deal_intents i LEFT JOIN deal_principals p ON p.name = principal AND venue IS NULL`;

function select(db: Database, where: string, ...values: string[]): Intent[] {
  const rows = db.all<Intent>(`${SELECT} WHERE ${where} ORDER BY seq`, ...values);
  return rows.map((row) => ({
    ...row,
    revoked: Boolean(row.revoked),
    fulfilled: Boolean(row.fulfilled),
    looking: Boolean(row.looking),
    away: Boolean(row.away),
  }));
}

export const intentById = (db: Database, id: string) => select(db, "id = ?", id)[0];
export const intentsOf = (db: Database, principal: string) =>
  select(db, "principal = ? AND venue IS NULL", principal);
export const intentsDueForReview = (db: Database, executor: string) =>
  select(db, "wakes > wakes_seen AND executor = ?", executor);

export function putIntent(
  db: Database,
  {
    id,
    principal,
    name,
    venue,
    text,
    policy,
  }: Pick<Intent, "id" | "principal" | "name" | "venue" | "text" | "policy">,
  networks: string[],
): void {
  db.run(
    `INSERT INTO deal_intents (id, principal, name, venue, text, policy) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET text = excluded.text`,
    ...[id, principal, name, venue, text, policy],
  );
  if (venue !== null) return;
  db.run(
    `INSERT OR REPLACE INTO deal_search (rowid, text) SELECT seq, text FROM deal_intents
     WHERE id = ?`,
    id,
  );
  db.run("DELETE FROM deal_networks WHERE intent = ?", id);
  for (const network of networks)
    db.run("INSERT OR IGNORE INTO deal_networks VALUES (?, ?)", id, network);
}

/** Changes whom an intent may meet, and how many of its deals may be approved. */
export function updateListing(
  db: Database,
  intent: Intent,
  change: Partial<Pick<Intent, "side" | "quantity" | "looking">>,
): void {
  const { side, quantity, looking, id } = { ...intent, ...change };
  const sql = "UPDATE deal_intents SET side = ?, quantity = ?, looking = ? WHERE id = ?";
  db.run(sql, side, quantity, +looking, id);
}

export function networksOf(db: Database, intent: string): string[] {
  const rows = db.all<{ network: string }>(
    "SELECT network FROM deal_networks WHERE intent = ?",
    intent,
  );
  return rows.map(({ network }) => network);
}

/**
 * Saves a change to an intent and increases its version, which discards the intent's turns and deal
 * reviews that are under way.
 */
export function bumpIntentVersion(
  db: Database,
  intent: Intent,
  change: Partial<Pick<Intent, "state" | "revoked">> = {},
) {
  const { state, revoked, id } = { ...intent, ...change };
  db.run(
    "UPDATE deal_intents SET version = version + 1, state = ?, revoked = ? WHERE id = ?",
    state,
    +revoked,
    id,
  );
}

export function requestReview(db: Database, intent: string): void {
  db.run("UPDATE deal_intents SET wakes = wakes + 1 WHERE id = ?", intent);
}

/** Requests a deal review on the principal's own word, whose search puts new counterparts first. */
export function requestManualReview(db: Database, intent: string): void {
  db.run("UPDATE deal_intents SET wakes = wakes + 1, manual_wake = wakes + 1 WHERE id = ?", intent);
}

export function markReviewed(db: Database, intent: string, wakes: number, readTo: number): void {
  db.run("UPDATE deal_intents SET wakes_seen = ?, read_to = ? WHERE id = ?", wakes, readTo, intent);
}

export interface PrincipalRecord {
  name: string;
  executor: string;
  away: boolean;
}

export function principals(db: Database): PrincipalRecord[] {
  const rows = db.all<PrincipalRecord>(
    "SELECT name, executor, away FROM deal_principals ORDER BY name",
  );
  return rows.map((row) => ({ ...row, away: Boolean(row.away) }));
}

export function principalNamed(db: Database, name: string): PrincipalRecord | undefined {
  const row = db.get<PrincipalRecord>(
    "SELECT name, executor, away FROM deal_principals WHERE name = ?",
    name,
  );
  return row && { ...row, away: Boolean(row.away) };
}

export function putPrincipal(db: Database, { name, executor, away }: PrincipalRecord): void {
  db.run(
    `INSERT INTO deal_principals (name, executor, away) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET executor = excluded.executor, away = excluded.away, epoch = epoch + 1
     WHERE executor != excluded.executor OR away != excluded.away`,
    ...[name, executor, +away],
  );
}

/** Records the id of a principal's request. Returns false if it was already recorded. */
export function recordEvent(db: Database, principal: string, id: string): boolean {
  return (
    db.all("INSERT OR IGNORE INTO deal_events VALUES (?, ?) RETURNING id", principal, id).length > 0
  );
}
