// What one principal may see. Nothing here reads the other side's brief, decision or questions.
import type {
  Brief,
  Deal,
  Directive,
  Intent,
  Message,
  Move,
  PolicyName,
  Question,
  Side,
  Terms,
} from "../model.ts";
import { directiveOf, type ObstacleCode, obstacleOf } from "../rules/authority.ts";
import { ownLimits } from "../rules/briefs.ts";
import { unlimitedTerms } from "../rules/limits.ts";
import { POLICIES } from "../rules/policies.ts";
import { isOpen, lastOffer, otherSide, sideIn, sidesOf, sideToMove } from "../rules/protocol.ts";
import { latestBrief } from "../store/briefs.ts";
import { messagesOf, questionsOf } from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { networksOf } from "../store/intents.ts";

export type DealState = "open" | "paused" | "declined" | "agreed" | "approved" | "done";

export interface DealView {
  id: string;
  with: string;
  state: DealState;
  /**
   * Why the deal ended, or what blocks the viewer's side. The other side's reason stays private.
   */
  reason: string | null;
  /** What blocks the viewer's side, as a code for programs. Absent if nothing does. */
  blockedBy?: ObstacleCode;
  /** The agreed terms or, while the deal is open, the terms last offered. */
  terms: Terms | null;
  /** The hash that an approval must name. Null until there is an agreement. */
  termsHash: string | null;
  turns: (Move & { by: string; at: number })[];
  opportunity: string;
  session: number;
  policy: PolicyName;
  /** The name of the viewer's intent. */
  intent: string;
  theirIntent: string;
  opener: string;
  /** The principal whose turn it is. Null once the deal is no longer open. */
  next: string | null;
  approvedBy: string[];
  /**
   * The terms on which the viewer has typed no limit. A limit that a deal review added does not
   * count.
   */
  unnamedTerms: string[];
  brief: Brief | null;
  decision: Directive;
  venue: string | null;
}

export interface IntentView
  extends Pick<Intent, "id" | "name" | "text" | "policy" | "state" | "revoked"> {
  networks: string[];
  standing: Brief | null;
  /** Whether a deal review is due. */
  awake: boolean;
  conversation: Message[];
  questions: Question[];
}

export function stateOf(deal: Deal): DealState {
  if (deal.ending !== null) return "declined";
  if (deal.done) return "done";
  if (deal.agreement) return deal.approvals.length === 2 ? "approved" : "agreed";
  return sidesOf(deal).some((side) => obstacleOf(deal, side)?.pauses) ? "paused" : "open";
}

export function nameOf(deal: Deal, intent: string): string {
  return sideIn(deal, { id: intent }).intent.principal;
}

export function dealView(deal: Deal, side: Side): DealView {
  const other = otherSide(deal, side).intent;
  const terms = deal.ending === null ? lastOffer(deal) : null;
  const obstacle = isOpen(deal) ? obstacleOf(deal, side) : null;
  return {
    id: deal.id,
    with: other.principal,
    state: stateOf(deal),
    reason: obstacle?.reason ?? deal.ending,
    ...(obstacle && { blockedBy: obstacle.code }),
    terms,
    termsHash: deal.ending === null ? (deal.agreement?.hash ?? null) : null,
    turns: deal.turns.map(({ side: intent, ...turn }) => ({ by: nameOf(deal, intent), ...turn })),
    opportunity: deal.opportunity,
    session: deal.session,
    policy: side.intent.policy,
    intent: side.intent.name,
    theirIntent: other.text,
    opener: deal.opener.intent.principal,
    next: isOpen(deal) ? sideToMove(deal).intent.principal : null,
    approvedBy: deal.approvals.map((intent) => nameOf(deal, intent)),
    unnamedTerms: unlimitedTerms(ownLimits(side.grants), terms ?? {}),
    brief: side.brief,
    decision: directiveOf(deal, side),
    venue: deal.venue,
  };
}

export function intentView(db: Database, intent: Intent): IntentView {
  const { id, name, text, policy, state, revoked } = intent;
  return {
    id,
    name,
    text,
    policy,
    state,
    revoked,
    networks: networksOf(db, id),
    standing: latestBrief(db, id, null),
    awake: intent.wakes > intent.wakesSeen,
    conversation: messagesOf(db, id),
    questions: questionsOf(db, id),
  };
}

/**
 * The questions that can be answered now. If the policy asks in batches, only the oldest open
 * batch.
 */
export function answerableQuestions(db: Database, { id, policy }: Intent): Question[] {
  const open = questionsOf(db, id).filter(({ state }) => state === "open");
  return POLICIES[policy].batch === null
    ? open
    : open.filter(({ batch }) => batch === open[0]?.batch);
}
