// Full-text search for the intents that a principal may negotiate with.
import { BOUNDS } from "../bounds.ts";
import type { Intent, SearchMatch } from "../model.ts";
import type { Database } from "./database.ts";

/** Words that are left out of queries, because most intents contain them. */
const STOP_WORDS = new Set(
  `a about am an and any are as at be but by can do for from has have i if in into is it like looking m me my need needs
   of on or our s seeking so some someone that the their them they this to us want wanted wants we who will with would
   you your`.split(/\s+/),
);
/** The usual constant of reciprocal rank fusion. */
const RANK_DAMPING = 60;

const ADMISSIBLE = `other.state = 'active' AND NOT other.revoked AND other.policy = ?2 AND other.principal != ?3
  AND EXISTS (SELECT 1 FROM deal_networks mine JOIN deal_networks theirs USING (network)
              WHERE mine.intent = ?1 AND theirs.intent = other.id)`;

export function search(
  db: Database,
  { id, policy, principal }: Intent,
  queries: string[],
): SearchMatch[] {
  const sql = `SELECT other.id, other.principal, other.text AS intent
    FROM deal_search CROSS JOIN deal_intents other ON other.seq = deal_search.rowid
    WHERE deal_search MATCH ?4 AND ${ADMISSIBLE} ORDER BY rank LIMIT ${BOUNDS.candidates}`;
  const matches = queries.map(matchOf).filter(Boolean);
  return fuseRankings(
    matches.map((match) => db.all<SearchMatch>(sql, id, policy, principal, match)),
  );
}

export function isAdmissible(
  db: Database,
  { id, policy, principal }: Intent,
  other: string,
): boolean {
  const sql = `SELECT 1 FROM deal_intents other WHERE other.id = ?4 AND ${ADMISSIBLE}`;
  return db.get(sql, id, policy, principal, other) !== undefined;
}

/**
 * Merges ranked lists by reciprocal rank fusion: a match that ranks well in several comes first.
 */
export function fuseRankings(lists: SearchMatch[][]): SearchMatch[] {
  const scored = new Map<string, { candidate: SearchMatch; score: number }>();
  for (const [rank, candidate] of lists.flatMap((list) => [...list.entries()])) {
    const score = (scored.get(candidate.id)?.score ?? 0) + 1 / (RANK_DAMPING + rank);
    scored.set(candidate.id, { candidate: { ...candidate }, score });
  }
  const best = [...scored.values()].sort((a, b) => b.score - a.score);
  return best.slice(0, BOUNDS.candidates).map(({ candidate }) => candidate);
}

/** Builds an FTS5 query. Each word is quoted, so that no input is read as FTS5 syntax. */
function matchOf(query: string): string {
  const words = new Set(query.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu));
  const keywords = [...words].filter((word) => !STOP_WORDS.has(word)).slice(0, BOUNDS.queryWords);
  return keywords.map((word) => `"${word}"`).join(" OR ");
}
