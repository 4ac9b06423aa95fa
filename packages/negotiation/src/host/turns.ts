// One turn of a deal: builds the speaker's context, then checks and records its reply, unless the
// deal has changed in the meantime.
import { BOUNDS } from "../bounds.ts";
import { DealError } from "../errors.ts";
import type { Deal, DealTurn, Fence, Move, Question, Side } from "../model.ts";
import type { TurnContext } from "../ports.ts";
import {
  canMove,
  directiveOf,
  isOfferAuthorised,
  legalActions,
  missingFacts,
  moveFault,
  obstacleOf,
} from "../rules/authority.ts";
import { POLICIES } from "../rules/policies.ts";
import {
  asRecorded,
  dealId,
  fenceHolds,
  fenceOf,
  otherSide,
  sideToMove,
} from "../rules/protocol.ts";
import { type Pull, pullOf } from "../rules/pull.ts";
import { parse, speech } from "../schemas.ts";
import { standingBrief } from "../store/briefs.ts";
import { addBatch, questionsOf } from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { dealById, turnsOf } from "../store/deals.ts";
import { requestReview } from "../store/intents.ts";
import { enqueue } from "../store/outbox.ts";
import { addTurn, setAcceptance } from "../store/record.ts";
import { addRefusal, stallSide } from "../store/sides.ts";
import { nameOf } from "./views.ts";

const EARLIER_SESSIONS = 3;
/**
 * Why an acceptance was refused. It never varies, as the cause may be the other side's secret
 * limit.
 */
export const OFFER_GONE = "That offer cannot be accepted as things stand; counter or decline.";

export type TurnOutcome =
  /** `pending` means that another machine has yet to record or confirm the move. */
  | { outcome: "recorded" | "pending"; move: Move }
  | { outcome: "asked"; question: string }
  | { outcome: "refused"; cause: string }
  /** The deal or the agent's authority changed during the turn, so the reply was discarded. */
  | { outcome: "stale" };

export class TurnRun {
  readonly deal: string;
  /** The id of the intent whose turn it is. */
  readonly intent: string;
  readonly context: TurnContext;
  readonly #db: Database;
  readonly #fence: Fence;

  /** Begins the deal's next turn. Returns null unless `executor` can take it now. */
  static begin(db: Database, id: string, executor: string): TurnRun | null {
    return db.read(() => {
      const deal = dealById(db, id);
      return deal && isDue(deal, executor) ? new TurnRun(db, deal) : null;
    });
  }

  private constructor(db: Database, deal: Deal) {
    this.deal = deal.id;
    this.intent = sideToMove(deal).intent.id;
    this.context = contextOf(db, deal);
    this.#db = db;
    this.#fence = fenceOf(deal, sideToMove(deal));
  }

  /** Whether the speaker's reply could still be recorded. */
  isCurrent(): boolean {
    return this.#db.read(() => this.#current() !== null);
  }

  finish(output: unknown): TurnOutcome {
    return this.#fenced((deal, side) => {
      const { action, terms, message, question, fact, yesOrNo } = parse(
        speech,
        output,
        "The reply",
      );
      if (!action || question)
        return askPrincipal(this.#db, deal, side, {
          text: question ?? "",
          fact: fact || null,
          yesOrNo: yesOrNo ?? false,
        });
      const move = asRecorded(deal, { action, terms: terms ?? null, message: message ?? "" });
      const cause = moveFault(deal, side, move);
      return cause ? refuse(this.#db, deal, side, cause) : makeMove(this.#db, deal, move);
    });
  }

  /** Ends a turn whose speaker crashed or timed out. This counts as a refused turn. */
  fail(cause: string): TurnOutcome {
    return this.#fenced((deal, side) => refuse(this.#db, deal, side, cause));
  }

  #fenced(write: (deal: Deal, side: Side) => TurnOutcome): TurnOutcome {
    return this.#db.write(() => {
      const deal = this.#current();
      if (!deal) return { outcome: "stale" };
      try {
        return write(deal, sideToMove(deal));
      } catch (error) {
        if (!(error instanceof DealError)) throw error;
        return refuse(this.#db, deal, sideToMove(deal), error.message);
      }
    });
  }

  #current(): Deal | null {
    const deal = dealById(this.#db, this.deal);
    return deal && fenceHolds(deal, sideToMove(deal), this.#fence) && canMove(deal) ? deal : null;
  }
}

export function isDue(deal: Deal, executor: string): boolean {
  const { intent } = sideToMove(deal);
  return !intent.away && intent.executor === executor && canMove(deal);
}

/**
 * Records or sends a move that its own side has already authorised. An acceptance also needs the
 * opener's offer to still be authorised.
 */
export function makeMove(db: Database, deal: Deal, move: Move): TurnOutcome {
  const side = sideToMove(deal);
  const fence = fenceOf(deal, side);
  if (deal.venue !== null) {
    enqueue(db, deal, { op: "move", deal: deal.id, turns: fence.turns, move }, fence);
    return { outcome: "pending", move };
  }
  if (move.action === "accept" && deal.opener.intent.away) {
    setAcceptance(db, deal, { move, fence });
    return { outcome: "pending", move };
  }
  if (move.action === "accept" && !isOfferAuthorised(deal))
    return refuse(db, deal, side, OFFER_GONE);
  addTurn(db, deal, move);
  return { outcome: "recorded", move };
}

/**
 * Completes a pending acceptance, once an opener on another machine has said whether its offer
 * still holds. The responder's authority is checked again. Returns whether it was recorded.
 */
export function settleAcceptance(db: Database, deal: Deal, stands: boolean): boolean {
  const { acceptance, responder } = deal;
  if (!acceptance) return false;
  setAcceptance(db, deal, null);
  if (!fenceHolds(deal, responder, acceptance.fence) || obstacleOf(deal, responder)) return false;
  const cause = stands ? moveFault(deal, responder, acceptance.move) : OFFER_GONE;
  if (cause) refuse(db, deal, responder, cause);
  else addTurn(db, deal, acceptance.move);
  return cause === null;
}

/** Counts a refused turn, and stalls that side of the deal after too many in a row. */
export function refuse(db: Database, deal: Deal, side: Side, fullCause: string): TurnOutcome {
  const cause = fullCause.replaceAll("\0", "").slice(0, BOUNDS.message);
  // A guest's refused turns are counted on the guest's own machine.
  if (side.intent.away) return { outcome: "refused", cause };
  addRefusal(db, side.intent.id, deal.opportunity, cause);
  if (side.refusals + 1 >= BOUNDS.refusals)
    stall(db, deal, side, `${BOUNDS.refusals} tries at a turn were refused. The last: ${cause}`);
  return { outcome: "refused", cause };
}

function askPrincipal(
  db: Database,
  deal: Deal,
  side: Side,
  asked: Pick<Question, "text" | "fact" | "yesOrNo">,
): TurnOutcome {
  const { id } = side.intent;
  const question = asked.text;
  // A fact that every deal needs is asked for once, about the whole intent.
  const isShared = asked.fact !== null && missingFacts(standingBrief(db, id)).includes(asked.fact);
  const isOpenAlready = ({ state, opportunity, fact }: Question) =>
    state === "open" && opportunity === null && fact === asked.fact;
  if (!isShared || !questionsOf(db, id).some(isOpenAlready))
    addBatch(db, id, [
      { ...asked, opportunity: isShared ? null : deal.opportunity, source: "turn" },
    ]);
  // The stall is stored apart from the question, so that withdrawing the question does not resume
  // the deal.
  stall(db, deal, side, `Your agent asked, and has had no answer: ${question}`);
  return { outcome: "asked", question };
}

function stall(db: Database, deal: Deal, { intent, stalls }: Side, reason: string): void {
  stallSide(db, intent.id, deal.opportunity, reason);
  if (POLICIES[intent.policy].requestsOwnReviews && stalls < BOUNDS.stallWakes)
    requestReview(db, intent.id);
}

function pullIn(deal: Deal, side: Side): Pull {
  const other = otherSide(deal, side);
  const [ours, theirs] = [side.intent.side, other.intent.side];
  if (ours && theirs) return ours === theirs ? "same" : "opposed";
  if (other.intent.away) return "unknown";
  return pullOf(side.brief?.limits ?? {}, other.brief?.limits ?? {});
}

function contextOf(db: Database, deal: Deal): TurnContext {
  const side = sideToMove(deal);
  const other = otherSide(deal, side).intent;
  if (!side.brief) throw new Error(`Deal ${deal.id} is due without a brief.`);
  const { text, facts, needs, limits, may } = side.brief;
  const shown = (turns: DealTurn[]) =>
    turns.map(({ side: intent, action, terms, message }) => ({
      by: nameOf(deal, intent),
      action,
      terms,
      message,
    }));
  const earlier = Array.from({ length: deal.session - 1 }, (_, index) =>
    dealId(deal.opportunity, index + 1),
  );
  return {
    principal: side.intent.principal,
    intent: side.intent.text,
    policy: side.intent.policy,
    counterpart: { principal: other.principal, intent: other.text },
    pull: pullIn(deal, side),
    brief: text,
    facts,
    needs,
    limits,
    may,
    decision: directiveOf(deal, side),
    legalActions: legalActions(deal, side),
    turns: shown(deal.turns),
    earlier: earlier.slice(-EARLIER_SESSIONS).map((id) => shown(turnsOf(db, id))),
    refused: side.refused,
  };
}
