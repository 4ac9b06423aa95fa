// The host's half of a deal between two machines. It keeps the public record, and knows nothing of a guest's brief.
import { isDeepStrictEqual } from "node:util";
import { BOUNDS } from "../bounds.ts";
import { DealError, invalid, refused } from "../errors.ts";
import { openNextSession } from "../host/opening.ts";
import { makeMove, settleAcceptance } from "../host/turns.ts";
import * as verdicts from "../host/verdicts.ts";
import type { Deal, Intent, Move, Side } from "../model.ts";
import { canMove } from "../rules/authority.ts";
import * as protocol from "../rules/protocol.ts";
import { parse } from "../schemas.ts";
import type { Database } from "../store/database.ts";
import { dealById, dealsChangedSince } from "../store/deals.ts";
import { intentById, intentsOf, principalNamed, putIntent } from "../store/intents.ts";
import { setAcceptance } from "../store/record.ts";
import { search } from "../store/search.ts";
import { type PublicDeal, type Receipt, type Request, request } from "./requests.ts";

/** What a guest's credential stands for. */
export interface Guest {
  principal: string;
  executor: string;
  networks: string[];
}

const RECORDED: Receipt = { outcome: "recorded" };
const STALE: Receipt = { outcome: "stale" };

/** Every request may be sent twice, and has its effect once. Throws a `DealError` if it is not this guest's to make. */
export function receive(db: Database, guest: Guest, input: unknown): object {
  const asked = parse(request, input, "The request");
  const handle = () => {
    const principal = principalNamed(db, guest.principal);
    if (!principal?.away || principal.executor !== guest.executor)
      throw refused("This credential no longer acts for its principal; ask the host for a new one.");
    return answer(db, guest, asked);
  };
  return asked.op === "search" || asked.op === "changes" ? db.read(handle) : db.write(handle);
}

function answer(db: Database, guest: Guest, asked: Request): object {
  switch (asked.op) {
    case "publish":
      return publish(db, guest, asked);
    case "search":
      return { candidates: search(db, ownIntent(db, guest, asked.intent), asked.queries) };
    case "changes": {
      const deals = dealsChangedSince(db, guest.principal, asked.since, BOUNDS.dealsPerPage);
      return { deals: deals.map((deal) => publicDeal(deal, ownSide(deal, guest))) };
    }
    case "open": {
      const intent = ownIntent(db, guest, asked.intent);
      const id = protocol.dealId(protocol.opportunityId(intent.id, asked.other), asked.session);
      if (dealById(db, id)) return RECORDED;
      if (intentById(db, asked.other)?.venue !== null) return { outcome: "refused", cause: "There is no such intent." };
      return orRefusal(() => openNextSession(db, intent, asked.other));
    }
    default: {
      const deal = dealById(db, asked.deal);
      // A deal's own host alone takes requests about it.
      if (deal?.venue !== null) throw invalid("There is no such deal.");
      return act(db, deal, ownSide(deal, guest), asked);
    }
  }
}

function act(db: Database, deal: Deal, side: Side, asked: Extract<Request, { deal: string }>): Receipt {
  const isConfirming = "turns" in asked && asked.turns === deal.turns.length && deal.acceptance !== null;
  switch (asked.op) {
    case "move":
      return move(db, deal, side, asked.turns, asked.move);
    case "retract":
      if (!isConfirming || side !== deal.responder) return STALE;
      setAcceptance(db, deal, null);
      return RECORDED;
    case "confirm":
      return isConfirming && side === deal.opener && settleAcceptance(db, deal, asked.stands) ? RECORDED : STALE;
    case "approve":
      return orRefusal(() => verdicts.approve(db, deal, side, asked.hash));
    case "end":
      return orRefusal(() => verdicts.withdraw(db, deal, side));
    case "done":
      return orRefusal(() => verdicts.complete(db, deal, side));
  }
}

function move(db: Database, deal: Deal, side: Side, turns: number, given: Move): Receipt {
  const earlier = deal.turns[turns];
  if (earlier) return isDeepStrictEqual(earlier, { ...given, side: side.intent.id, at: earlier.at }) ? RECORDED : STALE;
  if (!protocol.isOpen(deal) || turns !== deal.turns.length || side !== protocol.sideToMove(deal)) return STALE;
  if (deal.acceptance) return given.action === "accept" ? { outcome: "pending" } : { outcome: "later" };
  if (!canMove(deal)) return { outcome: "later" };
  const made = protocol.asRecorded(deal, given);
  const cause = protocol.protocolFault(deal, made);
  const result = cause ? { outcome: "refused" as const, cause } : makeMove(db, deal, made);
  if (result.outcome === "refused") return result;
  return result.outcome === "pending" ? { outcome: "pending" } : RECORDED;
}

function publish(db: Database, guest: Guest, asked: Extract<Request, { op: "publish" }>): Receipt {
  const { id, intent: text, policy, networks, state } = asked;
  const earlier = intentById(db, id) && ownIntent(db, guest, id);
  if (earlier && earlier.policy !== policy) throw refused("An intent cannot change its policy.");
  if (!earlier && intentsOf(db, guest.principal).length >= BOUNDS.guestIntents)
    throw refused(`A guest may have ${BOUNDS.guestIntents} intents here, which is the limit.`);
  const closed = networks.find((network) => !guest.networks.includes(network));
  if (closed) throw refused(`This credential is not for the network ${closed}.`);
  putIntent(db, { id, principal: guest.principal, name: id, venue: null, text, policy }, networks);
  verdicts.setState(db, ownIntent(db, guest, id), state);
  return RECORDED;
}

function publicDeal(deal: Deal, side: Side): PublicDeal {
  const other = protocol.otherSide(deal, side).intent;
  return {
    intent: side.intent.id,
    counterpart: { id: other.id, principal: other.principal, intent: other.text },
    session: deal.session,
    youOpen: side === deal.opener,
    turns: deal.turns.map(({ action, terms, message }) => ({ action, terms, message })),
    confirming: deal.acceptance !== null,
    ending: deal.ending,
    theyApproved: deal.approvals.includes(other.id),
    done: deal.done,
    revision: deal.revision,
  };
}

const belongs = ({ principal, venue }: Intent, guest: Guest) => principal === guest.principal && venue === null;

function ownIntent(db: Database, guest: Guest, id: string): Intent {
  const intent = intentById(db, id);
  if (!intent || !belongs(intent, guest)) throw invalid("There is no such intent.");
  return intent;
}

function ownSide(deal: Deal, guest: Guest): Side {
  const side = protocol.sidesOf(deal).find(({ intent }) => belongs(intent, guest));
  if (!side) throw invalid("There is no such deal.");
  return side;
}

/** `write` checks before it writes, so a refusal leaves nothing behind. */
function orRefusal(write: () => unknown): Receipt {
  try {
    write();
    return RECORDED;
  } catch (error) {
    if (!(error instanceof DealError)) throw error;
    return { outcome: "refused", cause: error.message };
  }
}
