// Claims on deals and deal reviews, which keep two runners from doing the same work.
import type { Database } from "./database.ts";

/**
 * Identifies a runner. Its claims expire as soon as it is found dead, so a killed run delays
 * nothing.
 */
export interface ClaimHolder {
  id: string;
  isAlive(id: string): boolean;
}

export function claim(db: Database, subject: string, holder: ClaimHolder): boolean {
  return db.write(() => {
    const held = db.get<{ holder: string }>(
      "SELECT holder FROM deal_claims WHERE subject = ?",
      subject,
    );
    if (held && holder.isAlive(held.holder)) return false;
    db.run("INSERT OR REPLACE INTO deal_claims VALUES (?, ?)", subject, holder.id);
    return true;
  });
}

export function release(db: Database, subject: string, holder: ClaimHolder): void {
  db.run("DELETE FROM deal_claims WHERE subject = ? AND holder = ?", subject, holder.id);
}
