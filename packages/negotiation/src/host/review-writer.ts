// Checks and stores the output of one deal review. The caller holds the transaction, and has
// checked that the review is not stale.
import { isDeepStrictEqual } from "node:util";
import { invalid, refused } from "../errors.ts";
import type { BriefContent, Deal, Intent, Question } from "../model.ts";
import type { ReviewContext } from "../ports.ts";
import { directiveOf, needsBrief } from "../rules/authority.ts";
import { briefFault, contentOf, withWeights } from "../rules/briefs.ts";
import { POLICIES } from "../rules/policies.ts";
import { isOpen, sideIn } from "../rules/protocol.ts";
import { rivalFault } from "../rules/rivals.ts";
import { PrincipalStatements } from "../rules/statements.ts";
import type * as schemas from "../schemas.ts";
import { addBrief, addDecision, ceilingFor, standingBrief } from "../store/briefs.ts";
import * as conversation from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { dealById } from "../store/deals.ts";
import { clearFailure } from "../store/failures.ts";
import { markReviewed } from "../store/intents.ts";
import { restartSide } from "../store/sides.ts";
import { openOpportunity } from "./opening.ts";

type ParsedReview = ReturnType<typeof schemas.review.parse>;

export class StaleReviewError extends Error {
  constructor() {
    super("Things have moved on since this review began.");
  }
}

export function standingIsStale(db: Database, { id, policy }: Intent): boolean {
  return (
    POLICIES[policy].usesStandingBrief &&
    standingBrief(db, id).basis < conversation.lastInputAbout(db, id, null)
  );
}

export class DealReviewWriter {
  readonly #db: Database;
  readonly #intent: Intent;
  readonly #basis: number;
  readonly #context: ReviewContext;
  readonly #statements: PrincipalStatements;
  /** The number of turns that each deal had when this deal review began. */
  readonly #turns: Map<string, number>;

  /** `basis` is the sequence number of the principal's latest message in `context`. */
  constructor(db: Database, intent: Intent, basis: number, context: ReviewContext) {
    this.#db = db;
    this.#intent = intent;
    this.#basis = basis;
    this.#context = context;
    this.#statements = new PrincipalStatements(context, intent.text);
    this.#turns = new Map(context.deals.map(({ id, turns }) => [id, turns.length]));
  }

  commit({ standing, deals, open, retire, ask, say }: ParsedReview): void {
    const [db, { id, wakes }] = [this.#db, this.#intent];
    if (standing) this.#saveBrief(null, standing);
    for (const update of deals) this.update(update);
    if (open.length > 0 && standingIsStale(db, this.#intent))
      throw refused("A review chooses candidates only once the standing brief is up to date.");
    for (const { candidate, brief = {} } of open) {
      const deal = this.open(candidate);
      if (deal) this.#saveBrief(deal.opportunity, brief);
    }
    for (const question of retire) conversation.retireQuestion(db, id, question);
    this.#ask(ask);
    for (const { text, deal } of say.map((one) => (typeof one === "string" ? { text: one } : one)))
      conversation.addMessage(db, id, {
        opportunity: deal === undefined ? null : this.#dealNamed(deal).opportunity,
        author: "agent",
        kind: "message",
        text,
        question: null,
      });
    clearFailure(db, id, "reviewer");
    markReviewed(db, id, wakes, this.#basis);
  }

  open(candidate: string): Deal | null {
    const deal = openOpportunity(this.#db, this.#intent, candidate);
    if (deal) this.#turns.set(deal.id, 0);
    return deal;
  }

  update({ deal: id, brief, decision }: schemas.DealUpdate): void {
    const deal = this.#dealNamed(id);
    if (!isOpen(deal)) return;
    if (deal.turns.length !== (this.#turns.get(id) ?? deal.turns.length))
      throw new StaleReviewError();
    const side = sideIn(deal, this.#intent);
    const now = directiveOf(deal, side);
    const isOverruled =
      side.decision?.source === "principal" && (now === "stop" || now === "decline");
    const isRedirected = decision !== undefined && decision !== now && !isOverruled;
    const saved = brief && this.#saveBrief(deal.opportunity, brief);
    if (isRedirected) addDecision(this.#db, side.intent.id, deal, "review", decision);
    const isRebriefed =
      saved && (needsBrief(side) || !isDeepStrictEqual(saved, side.brief && contentOf(side.brief)));
    if (isRedirected || isRebriefed) restartSide(this.#db, side.intent.id, deal.opportunity);
  }

  #saveBrief(opportunity: string | null, draft: schemas.BriefDraft): BriefContent {
    const { id, policy } = this.#intent;
    const ceiling = ceilingFor(this.#db, id, opportunity);
    const { text = ceiling.text, facts = ceiling.facts, needs = ceiling.needs } = draft;
    const content = {
      text,
      facts,
      needs,
      limits: withWeights(draft.limits ?? ceiling.limits, ceiling.limits),
      may: draft.may ?? ceiling.may,
    };
    const fault =
      briefFault(content, ceiling, policy) ??
      rivalFault(this.#context, opportunity, text, ceiling.text) ??
      this.#statements.fault(content, ceiling, opportunity);
    if (fault) throw refused(fault);
    addBrief(this.#db, id, { ...content, opportunity, source: "review", basis: this.#basis });
    return content;
  }

  #ask(wanted: ParsedReview["ask"]): void {
    const { id, policy } = this.#intent;
    const open = conversation.questionsOf(this.#db, id).filter(({ state }) => state === "open");
    const asked = new Set(open.map(({ opportunity, text }) => `${opportunity} ${text}`));
    const questions = wanted.flatMap(({ text, fact = null, yesOrNo = false, deal: about }) => {
      const deal = about === undefined ? null : this.#dealNamed(about);
      const opportunity = deal?.opportunity ?? null;
      // Skip repeats, and questions about an ended session, which would block the next session.
      if ((deal && !isOpen(deal)) || asked.has(`${opportunity} ${text}`)) return [];
      const isSameFact = (one: Question) =>
        fact !== null && one.fact === fact && one.opportunity === opportunity;
      if (open.some(isSameFact)) return [];
      asked.add(`${opportunity} ${text}`);
      return { opportunity, source: "review" as const, text, fact, yesOrNo };
    });
    const { batch } = POLICIES[policy];
    if (batch !== null && questions.length > batch)
      throw refused(`Ask at most ${batch} questions at once.`);
    if (batch !== null && questions.length > 0 && open.some(({ source }) => source === "review"))
      throw refused("Your last questions are still open; retire them, or wait for the answers.");
    conversation.addBatch(this.#db, id, questions);
  }

  #dealNamed(id: string): Deal {
    const deal = dealById(this.#db, id);
    if (deal && sideIn(deal, this.#intent).intent.id === this.#intent.id) return deal;
    throw invalid(`This intent has no deal ${id}.`);
  }
}
