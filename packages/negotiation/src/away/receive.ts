// Answers a guest's requests on the host of a network. The host keeps the public record of each
// deal, and never sees a guest's brief.
import { isDeepStrictEqual } from "node:util";
import { BOUNDS } from "../bounds.ts";
import { DealError, invalid, refused } from "../errors.ts";
import { openNextSession } from "../host/opening.ts";
import * as principalActions from "../host/principal-actions.ts";
import { makeMove, settleAcceptance } from "../host/turns.ts";
import type { Deal, Intent, Move, Side } from "../model.ts";
import { canMove } from "../rules/authority.ts";
import * as protocol from "../rules/protocol.ts";
import { parse } from "../schemas.ts";
import type { Database } from "../store/database.ts";
import { dealById, dealsChangedSince, latestDeal } from "../store/deals.ts";
import {
  intentById,
  intentsOf,
  networksOf,
  principalNamed,
  putIntent,
  updateListing,
} from "../store/intents.ts";
import { countOpenDeals } from "../store/outbox.ts";
import { setAcceptance } from "../store/record.ts";
import { search } from "../store/search.ts";
import { type GuestRequest, type PublicDeal, type RequestResult, request } from "./requests.ts";

/** The identity and access that a guest's credential grants. */
export interface Guest {
  principal: string;
  executor: string;
  networks: string[];
}

/** The size of a page of changes, in characters of JSON. The last deal on a page may exceed it. */
const PAGE_LENGTH = 500_000;
const RECORDED: RequestResult = { outcome: "recorded" };
const STALE: RequestResult = { outcome: "stale" };

/**
 * Answers one request. Requests are idempotent. Throws a `DealError` if the request is malformed or
 * the credential has been revoked.
 */
export function receive(db: Database, guest: Guest, input: unknown): object {
  const parsed = parse(request, input, "The request");
  const authenticated = (answer: () => object) => () => {
    const principal = principalNamed(db, guest.principal);
    if (!principal?.away || principal.executor !== guest.executor)
      throw refused(
        "This credential no longer acts for its principal; ask the host for a new one.",
      );
    return answer();
  };
  if (parsed.op === "hello" || parsed.op === "search" || parsed.op === "changes")
    return db.read(authenticated(() => answerRead(db, guest, parsed)));
  return db.write(authenticated(() => orRefusal(() => write(db, guest, parsed))));
}

type ReadRequest = Extract<GuestRequest, { op: "hello" | "search" | "changes" }>;

function answerRead(db: Database, guest: Guest, parsed: ReadRequest): object {
  const { principal, networks } = guest;
  switch (parsed.op) {
    case "hello":
      return { principal, networks, intents: liveIntents(db, guest).map(({ id }) => id) };
    case "search": {
      const intent = listedIntent(db, guest, parsed.intent);
      return { candidates: search(db, intent, parsed.queries, parsed.newFirst) };
    }
    case "changes": {
      const changed = dealsChangedSince(db, principal, parsed.since, BOUNDS.dealsPerPage);
      const deals: PublicDeal[] = [];
      let length = 0;
      for (const deal of changed) {
        if (length > PAGE_LENGTH) break;
        deals.push(publicDeal(deal, ownSide(deal, guest)));
        length += JSON.stringify(deals.at(-1)).length;
      }
      return {
        deals,
        more: deals.length < changed.length || changed.length === BOUNDS.dealsPerPage,
      };
    }
  }
}

function write(
  db: Database,
  guest: Guest,
  parsed: Exclude<GuestRequest, ReadRequest>,
): RequestResult {
  switch (parsed.op) {
    case "publish":
      return publish(db, guest, parsed);
    case "unlist": {
      const intent = ownIntent(db, guest, parsed.id);
      putIntent(db, intent, []);
      principalActions.setState(db, intent, parsed.state);
      return RECORDED;
    }
    case "open":
      return open(db, guest, parsed);
    default: {
      const deal = dealById(db, parsed.deal);
      // A deal that is only a copy of another host's record cannot be changed here.
      if (deal?.venue !== null) throw invalid("There is no such deal.");
      return applyDealRequest(db, deal, ownSide(deal, guest), parsed);
    }
  }
}

function open(
  db: Database,
  guest: Guest,
  { intent: id, other, session }: Extract<GuestRequest, { op: "open" }>,
): RequestResult {
  const opportunity = protocol.opportunityId(ownIntent(db, guest, id).id, other);
  const last = latestDeal(db, opportunity);
  if (last) ownSide(last, guest);
  if (dealById(db, protocol.dealId(opportunity, session))) return RECORDED;
  if (last && last.session > session) return STALE;
  // An unknown intent gets the same error as one that this guest may not see, so that the guest
  // cannot tell them apart.
  if (intentById(db, other)?.venue !== null)
    throw refused("Both intents must be active, and still share a network.");
  if (countOpenDeals(db, guest.principal) >= BOUNDS.guestDeals)
    throw refused(`A guest may have ${BOUNDS.guestDeals} open deals here, which is the limit.`);
  // Use the guest's session number, as it may have opened sessions that never reached us.
  openNextSession(db, listedIntent(db, guest, id), other, session);
  return RECORDED;
}

function applyDealRequest(
  db: Database,
  deal: Deal,
  side: Side,
  parsed: Extract<GuestRequest, { deal: string }>,
): RequestResult {
  const isConfirming =
    "turns" in parsed && parsed.turns === deal.turns.length && deal.acceptance !== null;
  switch (parsed.op) {
    case "move":
      return move(db, deal, side, parsed.turns, parsed.move);
    case "retract":
      if (!isConfirming || side !== deal.responder) return STALE;
      setAcceptance(db, deal, null);
      return RECORDED;
    case "confirm":
      if (!isConfirming || side !== deal.opener || parsed.revision !== deal.revision) return STALE;
      settleAcceptance(db, deal, parsed.stands);
      return RECORDED;
    case "approve":
      principalActions.approve(db, deal, side, parsed.hash);
      if (parsed.hires) principalActions.recordRemoteHire(db, deal, side);
      return RECORDED;
    case "end":
      principalActions.withdraw(db, deal, side);
      return RECORDED;
    case "done": {
      // Only the side that hired the agent can have verified its work.
      const isHirer = deal.hirers.every((hirer) => hirer === side.intent.id);
      principalActions.complete(db, deal, side, isHirer && parsed.verified);
      return RECORDED;
    }
  }
}

function move(db: Database, deal: Deal, side: Side, turns: number, given: Move): RequestResult {
  const earlier = deal.turns[turns];
  if (earlier)
    return isDeepStrictEqual(earlier, { ...given, side: side.intent.id, at: earlier.at })
      ? RECORDED
      : STALE;
  if (!protocol.isOpen(deal) || turns !== deal.turns.length || side !== protocol.sideToMove(deal))
    return STALE;
  if (deal.acceptance)
    return given.action === "accept" ? { outcome: "pending" } : { outcome: "later" };
  if (!canMove(deal)) return { outcome: "later" };
  const made = protocol.asRecorded(deal, given);
  const cause = protocol.protocolFault(deal, made);
  const result = cause ? { outcome: "refused" as const, cause } : makeMove(db, deal, made);
  if (result.outcome === "refused") return result;
  return result.outcome === "pending" ? { outcome: "pending" } : RECORDED;
}

function publish(
  db: Database,
  guest: Guest,
  parsed: Extract<GuestRequest, { op: "publish" }>,
): RequestResult {
  const { id, intent: text, policy, networks, side = null, looking = true } = parsed;
  const earlier = intentById(db, id) && ownIntent(db, guest, id);
  if (earlier && earlier.policy !== policy) throw refused("An intent cannot change its policy.");
  if (
    (!earlier || earlier.state === "closed") &&
    liveIntents(db, guest).length >= BOUNDS.guestIntents
  )
    throw refused(`A guest may have ${BOUNDS.guestIntents} intents here; close one.`);
  if (!earlier && intentsOf(db, guest.principal).length >= BOUNDS.guestIntentsEver)
    throw refused(
      `A guest may bring ${BOUNDS.guestIntentsEver} intents here in all, which is the limit.`,
    );
  const closed = networks.find((network) => !guest.networks.includes(network));
  if (closed) throw refused(`This credential is not for the network ${closed}.`);
  putIntent(db, { id, principal: guest.principal, name: id, venue: null, text, policy }, networks);
  updateListing(db, ownIntent(db, guest, id), { side, looking });
  principalActions.setState(db, ownIntent(db, guest, id), "active");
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
    youHire: deal.hirers.includes(side.intent.id),
    theyHire: deal.hirers.includes(other.id),
    done: deal.done,
    revision: deal.revision,
  };
}

const belongs = ({ principal, venue }: Intent, guest: Guest) =>
  principal === guest.principal && venue === null;

function ownIntent(db: Database, guest: Guest, id: string): Intent {
  const intent = intentById(db, id);
  if (!intent || !belongs(intent, guest)) throw invalid("There is no such intent.");
  return intent;
}

/**
 * Finds a guest's intent, and checks that the credential covers all its networks. An intent that
 * was published under an earlier credential may be in others.
 */
function listedIntent(db: Database, guest: Guest, id: string): Intent {
  const intent = ownIntent(db, guest, id);
  if (networksOf(db, id).every((network) => guest.networks.includes(network))) return intent;
  throw refused("That intent is in a network that this credential is not for; publish it again.");
}

function liveIntents(db: Database, guest: Guest): Intent[] {
  return intentsOf(db, guest.principal).filter(({ state }) => state !== "closed");
}

function ownSide(deal: Deal, guest: Guest): Side {
  const side = protocol.sidesOf(deal).find(({ intent }) => belongs(intent, guest));
  if (!side) throw invalid("There is no such deal.");
  return side;
}

/**
 * Turns a `DealError` into a refusal. No rollback is needed, as `write` checks before it writes.
 */
function orRefusal(write: () => RequestResult): RequestResult {
  try {
    return write();
  } catch (error) {
    if (!(error instanceof DealError)) throw error;
    return { outcome: "refused", cause: error.message };
  }
}
