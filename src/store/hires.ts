import type { Database } from "./database.ts";

/** A record that an agent of one run works under a deal. */
interface HireRecord {
  deal: string;
  run: string;
  agent: string;
  /**
   * The agent's attempts and spending in the run before this deal began, since an earlier deal may
   * have paid for those.
   */
  attemptsBefore: number;
  spentBefore: number;
}

export class HireRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  under(deal: string): HireRecord[] {
    const sql = `SELECT deal, run_id AS run, agent, attempts_before AS attemptsBefore, spent_before AS spentBefore
      FROM hires WHERE deal = ?`;
    return this.#db.all(sql, deal);
  }

  dealsOf(run: string): string[] {
    return this.#db
      .all<HireRecord>("SELECT DISTINCT deal FROM hires WHERE run_id = ?", run)
      .map(({ deal }) => deal);
  }

  add({ deal, run, agent, attemptsBefore, spentBefore }: HireRecord): void {
    this.#db.run(
      "INSERT OR IGNORE INTO hires VALUES (?, ?, ?, ?, ?)",
      deal,
      run,
      agent,
      attemptsBefore,
      spentBefore,
    );
  }
}
