// Reads and writes briefs, grants and decisions.
import type {
  Brief,
  BriefContent,
  Deal,
  DecidedBy,
  Directive,
  Grant,
  SideDecision,
} from "../model.ts";
import { ceilingOf, contentOf } from "../rules/briefs.ts";
import type { Database } from "./database.ts";

export function latestBrief(
  db: Database,
  intent: string,
  opportunity: string | null,
): Brief | null {
  const row = db.get<Omit<Brief, keyof BriefContent> & { content: string }>(
    `SELECT id, opportunity, source, basis, at, content FROM deal_briefs
     WHERE intent = ? AND opportunity IS ? ORDER BY id DESC LIMIT 1`,
    ...[intent, opportunity],
  );
  if (!row) return null;
  const { content, ...record } = row;
  return { ...record, ...JSON.parse(content) };
}

export function standingBrief(db: Database, intent: string): Brief {
  const standing = latestBrief(db, intent, null);
  if (!standing) throw new Error(`The intent ${intent} has no standing brief here.`);
  return standing;
}

export function ceilingFor(db: Database, intent: string, opportunity: string | null): BriefContent {
  const standing = standingBrief(db, intent);
  if (opportunity === null) return contentOf(standing);
  return ceilingOf(
    standing,
    latestBrief(db, intent, opportunity),
    grantsOn(db, intent, opportunity),
  );
}

export function addBrief(db: Database, intent: string, brief: Omit<Brief, "id" | "at">): number {
  return db.run(
    `INSERT INTO deal_briefs (intent, opportunity, source, basis, content, at)
     VALUES (?, ?, ?, ?, ?, ?)`,
    ...[
      intent,
      brief.opportunity,
      brief.source,
      brief.basis,
      JSON.stringify(contentOf(brief)),
      Date.now(),
    ],
  );
}

export function addGrant(db: Database, intent: string, grant: Grant): void {
  db.run(
    "INSERT INTO deal_grants VALUES (?, ?, ?, ?)",
    grant.brief,
    intent,
    grant.opportunity,
    JSON.stringify(grant),
  );
}

const GRANTS = "SELECT brief, content FROM deal_grants WHERE intent = ?1";
const parsed = (rows: { content: string }[]): Grant[] =>
  rows.map(({ content }) => JSON.parse(content));

export const grantsOf = (db: Database, intent: string) => parsed(db.all(GRANTS, intent));

/** The grants that apply to the whole intent or to this opportunity, oldest first. */
export function grantsOn(db: Database, intent: string, opportunity: string): Grant[] {
  const sql = `${GRANTS} AND opportunity IS NULL UNION ALL ${GRANTS} AND opportunity = ?2 ORDER BY brief`;
  return parsed(db.all(sql, intent, opportunity));
}

export function latestDecision(
  db: Database,
  intent: string,
  opportunity: string,
): SideDecision | null {
  const sql = `SELECT directive, source, deal, turns FROM deal_decisions
    WHERE intent = ? AND opportunity = ? ORDER BY id DESC LIMIT 1`;
  return db.get<SideDecision>(sql, intent, opportunity) ?? null;
}

export function addDecision(
  db: Database,
  intent: string,
  deal: Deal,
  source: DecidedBy,
  directive: Directive,
): void {
  db.run(
    `INSERT INTO deal_decisions (intent, opportunity, deal, turns, source, directive, at)
     VALUES (?, ?, ?, ?, ?, ?, ?)`,
    ...[intent, deal.opportunity, deal.id, deal.turns.length, source, directive, Date.now()],
  );
}
