// Whether a side may act at all, and whether it may make a given move.
import { BOUNDS } from "../bounds.ts";
import type { BriefContent, Deal, Directive, Move, MoveAction, Side, Terms } from "../model.ts";
import { isAuthorityWithdrawn } from "./briefs.ts";
import { breaches, ownValue } from "./limits.ts";
import { POLICIES } from "./policies.ts";
import {
  isOpen,
  lastOffer,
  otherSide,
  protocolActions,
  protocolFault,
  sideToMove,
} from "./protocol.ts";
import { fulfilmentHold } from "./quantity.ts";
import { quotes, quotesEntries } from "./quoting.ts";

/** The kinds of thing that can block one side of a deal. */
export type ObstacleCode =
  | "inactive-intent"
  | "revoked"
  | "fulfilled"
  | "unread-input"
  | "question"
  | "stopped"
  | "needs-brief"
  | "refused-turns";

export interface Obstacle {
  code: ObstacleCode;
  /**
   * Whether the deal shows as paused. False if the next deal review will clear the obstacle
   * unaided.
   */
  pauses: boolean;
  /** The explanation, which only the blocked side may see. */
  reason: string;
}

const pause = (code: ObstacleCode, reason: string) => ({ code, pauses: true, reason });

/** What stops `side` from taking a turn, or null if nothing does. */
export function obstacleOf(deal: Deal, side: Side): Obstacle | null {
  const { intent, brief } = side;
  if (intent.state !== "active") return pause("inactive-intent", `The intent is ${intent.state}.`);
  const hold = fulfilmentHold(deal, side);
  if (hold) return pause("fulfilled", hold);
  if (intent.away) return null;
  if (intent.revoked)
    return pause(
      "revoked",
      "You revoked your agent's authority; add the mandate again to restore it.",
    );
  if (side.lastInput > Math.max(intent.readTo, brief?.source === "review" ? brief.basis : 0))
    return {
      code: "unread-input",
      pauses: false,
      reason: "It is held until your agent has read what you last said.",
    };
  if (side.question !== null) return pause("question", side.question);
  if (directiveOf(deal, side) === "stop") return pause("stopped", "Your agent was told to stop.");
  if (needsBrief(side)) {
    const reason = brief ? "Its brief is older than what you last said." : "It has no brief yet.";
    return { code: "needs-brief", pauses: intent.wakes === intent.wakesSeen, reason };
  }
  if (side.stall === null) return null;
  // A side stalls after too many refused turns, or else because its question went unanswered.
  return pause(side.refusals >= BOUNDS.refusals ? "refused-turns" : "question", side.stall);
}

/**
 * Whether a side's brief is missing or out of date. The standing brief is never a fallback for an
 * outdated one.
 */
export function needsBrief({
  intent,
  brief,
  lastInput,
  openedAfter,
  hasDealInput,
  grants,
}: Side): boolean {
  if (!brief) return true;
  const { usesStandingBrief, briefLength } = POLICIES[intent.policy];
  // The standing brief serves every counterpart, so it cannot hold what the principal said about
  // this one deal.
  if (usesStandingBrief)
    return brief.basis < lastInput || (brief.opportunity === null && hasDealInput);
  // Under this policy a brief stays valid after new messages, unless it predates the session, some
  // of its authority was withdrawn, or it is too long.
  return (
    brief.basis < openedAfter ||
    isAuthorityWithdrawn(brief, grants) ||
    [...brief.text].length > briefLength
  );
}

/**
 * The decision now in force. `accept` applies to one offer and `decline` to one session; only
 * `stop` lasts beyond them.
 */
export function directiveOf(deal: Deal, { decision }: Side): Directive {
  if (!decision || (decision.directive !== "stop" && decision.deal !== deal.id)) return "continue";
  return decision.directive === "accept" && decision.turns !== deal.turns.length
    ? "continue"
    : decision.directive;
}

/**
 * Whether the next turn can be taken now. The responder also waits while the opener is blocked,
 * since nobody could say whether the opener's offer still holds.
 */
export function canMove(deal: Deal): boolean {
  const side = sideToMove(deal);
  if (!isOpen(deal) || deal.acceptance || deal.inTransit || obstacleOf(deal, side)) return false;
  return side === deal.opener || !obstacleOf(deal, deal.opener);
}

export function legalActions(deal: Deal, side: Side): MoveAction[] {
  if (directiveOf(deal, side) === "decline") return ["decline"];
  return protocolActions(deal).filter(
    (action) => action !== "accept" || side.brief?.may !== "discuss",
  );
}

export function missingFacts({ needs, facts }: Pick<BriefContent, "needs" | "facts">): string[] {
  return needs.filter((name) => ownValue(facts, name) === undefined);
}

/** Why `side` may not make `move`, judged on its own brief alone. */
export function moveFault(deal: Deal, side: Side, move: Move): string | null {
  const { brief } = side;
  if (side.intent.away) return protocolFault(deal, move);
  if (!brief) return "There is no brief.";
  const other = otherSide(deal, side).intent;
  const theirWords = deal.turns
    .filter((turn) => turn.side === other.id)
    .map((turn) => turn.message);
  const publicWords = [side.intent.text, other.text, ...theirWords].join(" ");
  const said = [
    move.message,
    ...(move.action === "accept" ? [] : newTerms(deal, brief, move)),
  ].join(" ");
  return (
    protocolFault(deal, move, legalActions(deal, side)) ??
    (move.terms && termsFault(brief, move.terms)) ??
    (quotes(said, brief.text, publicWords) || quotesEntries(said, brief, move.terms)
      ? "That quotes your private brief; use other words."
      : null)
  );
}

/**
 * Whether the opener's authority, as it is now, covers its last offer. The responder is never told
 * why not.
 */
export function isOfferAuthorised(deal: Deal): boolean {
  const { opener } = deal;
  const offer = lastOffer(deal);
  if (!offer || opener.brief?.may !== "agree" || obstacleOf(deal, opener)) return false;
  return directiveOf(deal, opener) !== "decline" && termsFault(opener.brief, offer) === null;
}

function termsFault(brief: BriefContent, terms: Terms): string | null {
  const [missing, outside] = [missingFacts(brief), breaches(brief.limits, terms)];
  if (missing.length > 0)
    return `You lack these facts, so ask your principal: ${missing.join(", ")}.`;
  return outside.length > 0
    ? `These terms are missing or outside your limits: ${outside.join(", ")}.`
    : null;
}

/**
 * The terms to scan for quotations of the brief: those that the principal did not list and that the
 * counterpart has not already seen.
 */
function newTerms(deal: Deal, { limits }: BriefContent, { terms }: Move): string[] {
  return Object.entries(terms ?? {})
    .filter(([name, value]) => !ownValue(limits, name) && ownValue(lastOffer(deal), name) !== value)
    .map((entry) => entry.join(" "));
}
