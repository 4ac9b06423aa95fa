import type { Request } from "../away/requests.ts";
import type { Deal, Fence } from "../model.ts";
import type { Database } from "./database.ts";

export interface Letter {
  seq: number;
  deal: string;
  request: Request;
  fence: Fence | null;
  /** It may have arrived. */
  tried: boolean;
  state: "due" | "pending" | "over";
}

/** Does nothing for a deal that this host keeps. With a `fence`, it is sent only while that holds. */
export function post(db: Database, deal: Deal, request: Request, fence: Fence | null = null): void {
  if (deal.venue === null) return;
  const sql = "INSERT INTO deal_outbox (deal, request, fence) VALUES (?, ?, ?)";
  db.run(sql, deal.id, JSON.stringify(request), fence && JSON.stringify(fence));
}

export const lettersOf = (db: Database, deal: string) => select(db, "deal = ?", deal);
export const unfinishedLetters = (db: Database) => select(db, "state != 'over'");

export function markLetter(db: Database, { seq, tried, state }: Letter): void {
  db.run("UPDATE deal_outbox SET tried = max(tried, ?), state = ? WHERE seq = ?", +tried, state, seq);
}

function select(db: Database, where: string, ...values: string[]): Letter[] {
  type Row = Omit<Letter, "request" | "fence"> & { request: string; fence: string | null };
  return db.all<Row>(`SELECT * FROM deal_outbox WHERE ${where} ORDER BY seq`, ...values).map((row) => ({
    ...row,
    tried: Boolean(row.tried),
    request: JSON.parse(row.request),
    fence: row.fence === null ? null : JSON.parse(row.fence),
  }));
}
