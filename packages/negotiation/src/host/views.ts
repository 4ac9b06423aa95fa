// What one principal may see. Nothing here reads the other side's brief, decision or questions.
import type {
  Brief,
  Commitment,
  Deal,
  DecidedBy,
  Directive,
  Intent,
  Limits,
  Message,
  Move,
  PolicyName,
  Question,
  Side,
  Terms,
} from "../model.ts";
import { directiveOf, type ObstacleCode, obstacleOf } from "../rules/authority.ts";
import { currentLimits, ownLimits } from "../rules/briefs.ts";
import { breaches, unlimitedTerms } from "../rules/limits.ts";
import { isOpen, lastOffer, otherSide, sideIn, sidesOf, sideToMove } from "../rules/protocol.ts";
import { isLooking, quantityFault } from "../rules/quantity.ts";
import { briefWarnings } from "../rules/wording.ts";
import { latestBrief } from "../store/briefs.ts";
import { messagesOf, questionsOf } from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { networksOf } from "../store/intents.ts";
import { type DialogueEntry, dialogueOf } from "./dialogue.ts";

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
  /** Set if a deal review is due that can clear what blocks the viewer's side. */
  awaitsReview?: true;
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
  /** The first few other deals that the viewer has approved for the same intent. */
  alsoApproved: Commitment[];
  /** Whether an agent was hired under the deal, so that only verified work can mark it done. */
  hired: boolean;
  /**
   * What the deal waits for from another machine: the opener's `confirmation` of an acceptance, or
   * the `delivery` to its host of something that the viewer's side did. Absent if neither.
   */
  awaits?: "confirmation" | "delivery";
  /**
   * The terms on which the viewer has typed no limit. A limit that a deal review added does not
   * count.
   */
  unnamedTerms: string[];
  /** The viewer's limits for this deal as they now are, with every typed change. */
  limits: Limits;
  /** The terms that are missing from `terms`, or are outside `limits`. */
  outsideLimits: string[];
  /** While the deal is open, the brief's limits are those of `limits`. */
  brief: Brief | null;
  decision: Directive;
  /** Who made `decision`. Absent while that is `continue`. */
  decidedBy?: DecidedBy;
  venue: string | null;
  /** For a deal at another host: when that host was last heard from, if that is known. */
  hostHeardAt: number | null;
}

export interface IntentView
  extends Pick<
    Intent,
    "id" | "name" | "text" | "policy" | "state" | "revoked" | "side" | "quantity" | "fulfilled"
  > {
  /** False if it is fulfilled, or if it has no quantity and stopped when a deal was done. */
  looking: boolean;
  networks: string[];
  standing: Brief | null;
  /** Whether a deal review is due. */
  awake: boolean;
  conversation: Message[];
  questions: Question[];
  /** `conversation` and `questions` as one list, in which each entry names its deal. */
  dialogue: DialogueEntry[];
  /** What in the standing brief's prose will not work as its writer may expect. */
  warnings: string[];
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
  const limits = side.brief ? currentLimits(side.brief, side.grants) : {};
  const terms = deal.ending === null ? lastOffer(deal) : null;
  const obstacle = isOpen(deal) ? obstacleOf(deal, side) : approvalObstacle(deal, side);
  const awaits = awaitedBy(deal);
  const decision = directiveOf(deal, side);
  return {
    id: deal.id,
    with: other.principal,
    state: stateOf(deal),
    reason: obstacle?.reason ?? deal.ending,
    ...(obstacle && { blockedBy: obstacle.code }),
    ...(obstacle?.pauses === false && { awaitsReview: true }),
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
    alsoApproved: side.commitments.filter(({ id }) => id !== deal.id),
    hired: deal.hirers.length > 0,
    ...(awaits && { awaits }),
    unnamedTerms: unlimitedTerms(ownLimits(side.grants), terms ?? {}),
    limits,
    outsideLimits: terms ? breaches(limits, terms) : [],
    brief: side.brief && isOpen(deal) ? { ...side.brief, limits } : side.brief,
    decision,
    ...(decision !== "continue" && { decidedBy: side.decision?.source }),
    venue: deal.venue,
    hostHeardAt: deal.hostHeardAt,
  };
}

function approvalObstacle(deal: Deal, side: Side) {
  const isUnapproved = stateOf(deal) === "agreed" && !deal.approvals.includes(side.intent.id);
  const reason = isUnapproved && quantityFault(side);
  return reason ? { code: "fulfilled" as const, pauses: true, reason } : null;
}

function awaitedBy(deal: Deal): DealView["awaits"] {
  if (isOpen(deal) && (deal.acceptance || deal.pendingAtHost)) return "confirmation";
  return deal.inTransit ? "delivery" : undefined;
}

export function intentView(db: Database, intent: Intent): IntentView {
  const { id, name, text, policy, state, revoked, side, quantity, fulfilled } = intent;
  const standing = latestBrief(db, id, null);
  return {
    id,
    name,
    text,
    policy,
    state,
    revoked,
    side,
    quantity,
    fulfilled,
    looking: isLooking(intent),
    networks: networksOf(db, id),
    standing,
    awake: intent.wakes > intent.wakesSeen,
    conversation: messagesOf(db, id),
    questions: questionsOf(db, id),
    dialogue: dialogueOf(db, id),
    warnings: briefWarnings(standing?.text ?? "", policy),
  };
}

export function openQuestions(db: Database, { id }: Intent): Question[] {
  return questionsOf(db, id).filter(({ state }) => state === "open");
}
