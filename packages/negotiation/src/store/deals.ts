// Loads whole deals, including each side's private state.
import type { Deal, DealTurn, Side } from "../model.ts";
import { POLICIES } from "../rules/policies.ts";
import { grantsOn, latestBrief, latestDecision } from "./briefs.ts";
import { commitmentsOf } from "./commitments.ts";
import { lastInputAbout, openQuestionOn } from "./conversation.ts";
import type { Database } from "./database.ts";
import { intentById } from "./intents.ts";
import { lastSync } from "./syncs.ts";

interface SessionRow extends Pick<Deal, "id" | "opportunity" | "session" | "ending" | "revision"> {
  opener: string;
  responder: string;
  acceptance: string | null;
  terms: string | null;
  hash: string;
  pendingAtHost: number;
  done: number;
  inTransit: number;
}

export function dealById(db: Database, id: string): Deal | undefined {
  const row = db.get<SessionRow>(
    `SELECT id, opportunity, session, opener, responder, ending, acceptance, revision, terms, hash,
       EXISTS (SELECT 1 FROM deal_outbox WHERE deal = id AND state = 'pending') AS pendingAtHost,
       EXISTS (SELECT 1 FROM deal_completions WHERE deal = id) AS done,
       EXISTS (SELECT 1 FROM deal_outbox WHERE deal = id AND state != 'over') AS inTransit
     FROM deal_sessions LEFT JOIN deal_agreements ON deal = id WHERE id = ?`,
    id,
  );
  if (!row) return undefined;
  const { terms, hash, ...session } = row;
  const [opener, responder] = [
    sideOf(db, row.opener, row.opportunity),
    sideOf(db, row.responder, row.opportunity),
  ];
  const intentsIn = (table: string) =>
    db
      .all<{ intent: string }>(`SELECT intent FROM ${table} WHERE deal = ?`, id)
      .map(({ intent }) => intent);
  const venue = opener.intent.venue ?? responder.intent.venue;
  const guest = opener.intent.venue === null ? opener : responder;
  return {
    ...session,
    opener,
    responder,
    turns: turnsOf(db, id),
    acceptance: row.acceptance === null ? null : JSON.parse(row.acceptance),
    agreement: terms === null ? null : { terms: JSON.parse(terms), hash },
    approvals: intentsIn("deal_approvals"),
    hirers: intentsIn("deal_hirers"),
    done: Boolean(row.done),
    inTransit: Boolean(row.inTransit),
    pendingAtHost: Boolean(row.pendingAtHost),
    hostHeardAt: venue === null ? null : lastSync(db, venue, guest.intent.principal),
    venue,
  };
}

export function turnsOf(db: Database, deal: string): DealTurn[] {
  const sql = "SELECT intent, move, at FROM deal_turns WHERE deal = ? ORDER BY position";
  const rows = db.all<{ intent: string; move: string; at: number }>(sql, deal);
  return rows.map(({ intent, move, at }) => ({ ...JSON.parse(move), side: intent, at }));
}

function sideOf(db: Database, id: string, opportunity: string): Side {
  const intent = intentById(db, id);
  const row = db.get<
    Pick<Side, "version" | "refusals" | "refused" | "stall" | "stalls" | "openedAfter">
  >(
    `SELECT version, refusals, refused, stall, stalls, opened_after AS openedAfter FROM deal_sides
     WHERE intent = ? AND opportunity = ?`,
    ...[id, opportunity],
  );
  if (!intent || !row) throw new Error(`The opportunity ${opportunity} has lost a side.`);
  const { usesStandingBrief } = POLICIES[intent.policy];
  const lastOwnInput = lastInputAbout(db, id, opportunity);
  return {
    ...row,
    intent,
    brief:
      latestBrief(db, id, opportunity) ?? (usesStandingBrief ? latestBrief(db, id, null) : null),
    decision: latestDecision(db, id, opportunity),
    lastInput: Math.max(lastInputAbout(db, id, null), lastOwnInput),
    hasDealInput: lastOwnInput > 0,
    grants: grantsOn(db, id, opportunity),
    commitments: commitmentsOf(db, id),
    question: openQuestionOn(db, id, opportunity),
  };
}

const load = (db: Database, rows: { id: string }[]) =>
  rows.flatMap(({ id }) => dealById(db, id) ?? []);
const OF_INTENT = "SELECT s.id FROM deal_sides JOIN deal_sessions s USING (opportunity)";

/** All the deals of an intent, oldest first. */
export function dealsOf(db: Database, intent: string): Deal[] {
  return load(db, db.all(`${OF_INTENT} WHERE intent = ? ORDER BY s.rowid`, intent));
}

export function openDealsOf(db: Database, intent: string): Deal[] {
  return load(db, db.all(`${OF_INTENT} WHERE intent = ? AND open ORDER BY s.rowid`, intent));
}

export function latestDeal(db: Database, opportunity: string): Deal | undefined {
  const sql = "SELECT id FROM deal_sessions WHERE opportunity = ? ORDER BY session DESC LIMIT 1";
  return load(db, db.all(sql, opportunity))[0];
}

export function openDealIds(db: Database): string[] {
  return db.all<{ id: string }>("SELECT id FROM deal_sessions WHERE open").map(({ id }) => id);
}

export function dealsChangedSince(
  db: Database,
  principal: string,
  revision: number,
  limit: number,
): Deal[] {
  const sql = `${OF_INTENT} JOIN deal_intents i ON i.id = intent
    WHERE principal = ? AND venue IS NULL AND revision > ? ORDER BY revision LIMIT ?`;
  return load(db, db.all(sql, principal, revision, limit));
}
