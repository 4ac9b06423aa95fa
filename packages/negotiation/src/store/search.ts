// Full-text search for the intents that a principal may negotiate with.
import { BOUNDS } from "../bounds.ts";
import type { Intent, SearchMatch } from "../model.ts";
import { isLooking } from "../rules/quantity.ts";
import { isFulfilled } from "./commitments.ts";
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
  AND (?4 IS NULL OR other.side IS NOT ?4) AND NOT ${isFulfilled("other")}
  AND EXISTS (SELECT 1 FROM deal_networks mine JOIN deal_networks theirs USING (network)
              WHERE mine.intent = ?1 AND theirs.intent = other.id)`;
const APPROACHED = `SELECT iif(opener = ?1, responder, opener) FROM deal_sides
  JOIN deal_sessions USING (opportunity) WHERE intent = ?1`;

/**
 * With `newFirst`, intents that this one has never dealt with come before the rest, so that
 * searching again reaches past the first page of results.
 */
export function search(
  db: Database,
  intent: Intent,
  queries: string[],
  newFirst = false,
): SearchMatch[] {
  const { id, policy, principal, side } = intent;
  const sql = `SELECT other.id, other.principal, other.text AS intent
    FROM deal_search CROSS JOIN deal_intents other ON other.seq = deal_search.rowid
    WHERE deal_search MATCH ?5 AND other.looking AND ${ADMISSIBLE}
    ORDER BY ${newFirst ? `other.id IN (${APPROACHED}),` : ""} rank LIMIT ${BOUNDS.candidates}`;
  const matches = isLooking(intent) ? queries.map(matchOf).filter(Boolean) : [];
  return fuseRankings(
    matches.map((match) => db.all<SearchMatch>(sql, id, policy, principal, side, match)),
    newFirst ? approachedBy(db, id) : undefined,
  );
}

export function isAdmissible(
  db: Database,
  { id, policy, principal, side }: Intent,
  other: string,
): boolean {
  const sql = `SELECT 1 FROM deal_intents other WHERE other.id = ?5 AND ${ADMISSIBLE}`;
  return db.get(sql, id, policy, principal, side, other) !== undefined;
}

/** The ids of the intents with which this one has had a deal. */
export function approachedBy(db: Database, intent: string): Set<string> {
  const sql = `SELECT id FROM deal_intents WHERE id IN (${APPROACHED})`;
  return new Set(db.all<{ id: string }>(sql, intent).map(({ id }) => id));
}

/**
 * Merges ranked lists by reciprocal rank fusion: a match that ranks well in several comes first.
 * The intents in `last` come after all others.
 */
export function fuseRankings(lists: SearchMatch[][], last = new Set<string>()): SearchMatch[] {
  const scored = new Map<string, { candidate: SearchMatch; score: number }>();
  for (const [rank, candidate] of lists.flatMap((list) => [...list.entries()])) {
    const score = (scored.get(candidate.id)?.score ?? 0) + 1 / (RANK_DAMPING + rank);
    scored.set(candidate.id, { candidate: { ...candidate }, score });
  }
  const group = ({ id }: SearchMatch) => Number(last.has(id));
  const best = [...scored.values()].sort(
    (a, b) => group(a.candidate) - group(b.candidate) || b.score - a.score,
  );
  return best.slice(0, BOUNDS.candidates).map(({ candidate }) => candidate);
}

/** Builds an FTS5 query. Each word is quoted, so that no input is read as FTS5 syntax. */
function matchOf(query: string): string {
  const words = new Set(query.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu));
  const keywords = [...words].filter((word) => !STOP_WORDS.has(word)).slice(0, BOUNDS.queryWords);
  return keywords.map((word) => `"${word}"`).join(" OR ");
}
