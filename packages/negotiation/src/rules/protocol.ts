// The public rules of a deal: whose turn it is, which moves are legal, and how the deal ends.
import { createHash } from "node:crypto";
import { BOUNDS } from "../bounds.ts";
import type { Deal, Fence, Intent, Move, MoveAction, Side, Terms } from "../model.ts";
import { POLICIES } from "./policies.ts";

export const isOpen = (deal: Deal) => deal.ending === null && deal.agreement === null;
export const sidesOf = (deal: Deal) => [deal.opener, deal.responder];
export const sideToMove = (deal: Deal) =>
  deal.turns.length % 2 === 0 ? deal.opener : deal.responder;
export const otherSide = (deal: Deal, side: Side) =>
  side === deal.opener ? deal.responder : deal.opener;
export const sideIn = ({ opener, responder }: Deal, { id }: Pick<Intent, "id">) =>
  opener.intent.id === id ? opener : responder;
export const lastOffer = (deal: Deal) => deal.turns.findLast((turn) => turn.terms)?.terms ?? null;

export function protocolActions(deal: Deal): MoveAction[] {
  if (!isOpen(deal)) return [];
  if (deal.turns.length === 0) return ["propose", "decline"];
  return sideToMove(deal) === deal.responder
    ? ["counter", "accept", "decline"]
    : ["counter", "decline"];
}

/** Normalises a move for the record. An acceptance always takes the terms last offered. */
export function asRecorded(deal: Deal, { action, terms, message }: Move): Move {
  if (action === "decline") return { action, terms: null, message };
  return { action, terms: (action === "accept" ? lastOffer(deal) : terms) ?? {}, message };
}

export function protocolFault(
  deal: Deal,
  { action, terms }: Move,
  legal = protocolActions(deal),
): string | null {
  if (!legal.includes(action))
    return `You cannot ${action} now; you may ${legal.join(" or ") || "do nothing"}.`;
  if (!POLICIES[deal.opener.intent.policy].hasTerms && Object.keys(terms ?? {}).length > 0)
    return "An introduction has no terms; leave specifics to the two people.";
  return null;
}

/** How the deal ends if `move` is its next turn. */
export function endingAfter(deal: Deal, { action }: Move): string | null {
  if (action === "decline") return `The agent of ${sideToMove(deal).intent.principal} declined.`;
  const isLast = deal.turns.length + 1 >= BOUNDS.turns;
  return isLast && action !== "accept" ? `There was no agreement in ${BOUNDS.turns} turns.` : null;
}

export function fenceOf(deal: Deal, { intent, version }: Side): Fence {
  // Both versions only increase, so their sum changes whenever either does.
  return {
    version: intent.version + version,
    turns: deal.turns.length,
    executor: intent.executor,
    epoch: intent.epoch,
  };
}

export function fenceHolds(deal: Deal, side: Side, began: Fence): boolean {
  const { version, turns, executor, epoch } = fenceOf(deal, side);
  const isSame = version === began.version && turns === began.turns && executor === began.executor;
  return isOpen(deal) && isSame && epoch === began.epoch;
}

export function hashOf(terms: Terms): string {
  return sha256(Object.entries(terms).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * The id of a pair of intents. It is the same in either order, so two sides that approach each
 * other at the same time get one deal.
 */
export function opportunityId(intent: string, other: string): string {
  return sha256([intent, other].sort()).slice(0, 12);
}

export const dealId = (opportunity: string, session: number) =>
  session === 1 ? opportunity : `${opportunity}-${session}`;

export const isFirstSession = (deal: string) => !deal.includes("-");

const sha256 = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex");
