import type { Brief, BriefContent, Deal, Decision, Directive, Source } from "../model.ts";
import { ceilingOf, contentOf } from "../rules/briefs.ts";
import type { Database } from "./database.ts";

export function latestBrief(db: Database, intent: string, opportunity: string | null, source?: Source): Brief | null {
  const row = db.get<Omit<Brief, keyof BriefContent> & { content: string }>(
    `SELECT id, opportunity, source, basis, at, content FROM deal_briefs
     WHERE intent = ? AND opportunity IS ? AND source = coalesce(?, source) ORDER BY id DESC LIMIT 1`,
    ...[intent, opportunity, source ?? null],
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
  return ceilingOf({
    standing,
    specific: latestBrief(db, intent, opportunity),
    ownStanding: latestBrief(db, intent, null, "principal"),
    ownSpecific: latestBrief(db, intent, opportunity, "principal"),
  });
}

export function addBrief(db: Database, intent: string, brief: Omit<Brief, "id" | "at">): void {
  db.run(
    "INSERT INTO deal_briefs (intent, opportunity, source, basis, content, at) VALUES (?, ?, ?, ?, ?, ?)",
    ...[intent, brief.opportunity, brief.source, brief.basis, JSON.stringify(contentOf(brief)), Date.now()],
  );
}

export function latestDecision(db: Database, intent: string, opportunity: string): Decision | null {
  const sql = `SELECT directive, source, deal, turns FROM deal_decisions
    WHERE intent = ? AND opportunity = ? ORDER BY id DESC LIMIT 1`;
  return db.get<Decision>(sql, intent, opportunity) ?? null;
}

export function addDecision(db: Database, intent: string, deal: Deal, source: Source, directive: Directive): void {
  db.run(
    "INSERT INTO deal_decisions (intent, opportunity, deal, turns, source, directive, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
    ...[intent, deal.opportunity, deal.id, deal.turns.length, source, directive, Date.now()],
  );
}
