import type { Guest } from "@proctor/negotiation";
import type { Database } from "./database.ts";

/** A record that a principal of this store is a guest at the host whose origin is `url`. */
export interface Membership {
  url: string;
  principal: string;
  networks: string[];
}

/** Whom this store has invited to its networks, and which networks elsewhere it has joined. */
export class NetworkRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** The invited guests, except principals that have since been handed over to another executor. */
  guests(): Guest[] {
    return this.#select(`${GUESTS} ORDER BY principal`);
  }

  guestWith(tokenHash: string): Guest | undefined {
    return this.#select<Guest>(`${GUESTS} WHERE token_hash = ?`, tokenHash)[0];
  }

  invite({ principal, executor, networks }: Guest, tokenHash: string): void {
    const sql = "INSERT OR REPLACE INTO invitations VALUES (?, ?, ?, ?)";
    this.#db.run(sql, principal, executor, JSON.stringify(networks), tokenHash);
  }

  uninvite(principal: string): void {
    this.#db.run("DELETE FROM invitations WHERE principal = ?", principal);
  }

  memberships(): Membership[] {
    return this.#select("SELECT url, principal, networks FROM memberships ORDER BY url, principal");
  }

  join({ url, principal, networks }: Membership): void {
    this.#db.run(
      "INSERT OR REPLACE INTO memberships VALUES (?, ?, ?)",
      url,
      principal,
      JSON.stringify(networks),
    );
  }

  leave({ url, principal }: Membership): void {
    this.#db.run("DELETE FROM memberships WHERE url = ? AND principal = ?", url, principal);
  }

  #select<Row>(sql: string, ...values: string[]): Row[] {
    const rows = this.#db.all<Row & { networks: string }>(sql, ...values);
    return rows.map((row) => ({ ...row, networks: JSON.parse(row.networks) }));
  }
}

const GUESTS = `SELECT principal, i.executor, networks FROM invitations i
  JOIN deal_principals p ON p.name = principal AND p.executor = i.executor AND away`;
