// Whether a side may act at all, and whether it may make a given move.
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
import { quotes } from "./quoting.ts";

export interface Obstacle {
  /** False if the next review clears it with no help from a person. */
  pauses: boolean;
  /** For that side's eyes alone. */
  reason: string;
}

const pause = (reason: string) => ({ pauses: true, reason });

export function obstacleOf(deal: Deal, side: Side): Obstacle | null {
  const { intent, brief } = side;
  if (intent.state !== "active") return pause(`The intent is ${intent.state}.`);
  if (intent.away) return null;
  if (intent.revoked)
    return pause("You revoked your agent's authority; add the mandate again to restore it.");
  if (side.lastInput > Math.max(intent.readTo, brief?.source === "review" ? brief.basis : 0))
    return { pauses: false, reason: "It is held until your agent has read what you last said." };
  if (side.question !== null) return pause(side.question);
  if (directiveOf(deal, side) === "stop") return pause("Your agent was told to stop.");
  if (needsBrief(side)) {
    const reason = brief ? "Its brief is older than what you last said." : "It has no brief yet.";
    return { pauses: intent.wakes === intent.wakesSeen, reason };
  }
  return side.stall === null ? null : pause(side.stall);
}

/** A stale brief never falls back to the standing one. */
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
  // The standing brief is towards anyone, so it cannot have taken in what was said about one counterpart.
  if (usesStandingBrief)
    return brief.basis < lastInput || (brief.opportunity === null && hasDealInput);
  // Here a brief outlasts new words, unless no review could revise it, or they took back some of its authority.
  return (
    brief.basis < openedAfter ||
    isAuthorityWithdrawn(brief, grants) ||
    [...brief.text].length > briefLength
  );
}

/** A decision to accept is about one offer, and one to decline about one session. Only `stop` outlasts them. */
export function directiveOf(deal: Deal, { decision }: Side): Directive {
  if (!decision || (decision.directive !== "stop" && decision.deal !== deal.id)) return "continue";
  return decision.directive === "accept" && decision.turns !== deal.turns.length
    ? "continue"
    : decision.directive;
}

/** The responder also waits while the opener is held, since it could not be told whether the offer stands. */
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
    (quotes(said, brief.text, publicWords)
      ? "That quotes your private brief; use other words."
      : null)
  );
}

/** Whether the opener's authority, as it is now, covers its last offer. The responder is never told why not. */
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

/** Terms can carry a quotation too, apart from those that the principal listed or the counterpart has already seen. */
function newTerms(deal: Deal, { limits }: BriefContent, { terms }: Move): string[] {
  return Object.entries(terms ?? {})
    .filter(([name, value]) => !ownValue(limits, name) && ownValue(lastOffer(deal), name) !== value)
    .map((entry) => entry.join(" "));
}
