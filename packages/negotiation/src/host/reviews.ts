// One review: what its reviewer is given, and the fenced writes of what it decided.
import { isDeepStrictEqual } from "node:util";
import { DealError, invalid, refused } from "../errors.ts";
import type { Candidate, Deal, Intent, Side } from "../model.ts";
import type { ReviewContext } from "../ports.ts";
import { directiveOf, needsBrief } from "../rules/authority.ts";
import { briefFault, concerns, contentOf } from "../rules/briefs.ts";
import { POLICIES } from "../rules/policies.ts";
import { isOpen, opportunityId } from "../rules/protocol.ts";
import * as schemas from "../schemas.ts";
import { addBrief, addDecision, ceilingFor, standingBrief } from "../store/briefs.ts";
import * as conversation from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { dealById, latestDeal, openDealsOf } from "../store/deals.ts";
import { intentById, markReviewed } from "../store/intents.ts";
import { merged, search } from "../store/search.ts";
import { restartSide } from "../store/sides.ts";
import { openOpportunity } from "./opening.ts";
import { dealView } from "./views.ts";

export type ReviewOutcome = { outcome: "recorded" | "stale" } | { outcome: "refused"; cause: string };

class Stale extends Error {
  constructor() {
    super("Things have moved on since this review began.");
  }
}

export const isAwake = (intent: Intent) =>
  intent.wakes > intent.wakesSeen && intent.state === "active" && !intent.revoked && !intent.away;

export class ReviewRun {
  readonly context: ReviewContext;
  readonly #db: Database;
  readonly #began: Intent;
  readonly #input: number;
  /** The turn count of each deal as this review saw it. */
  readonly #turns = new Map<string, number>();

  /** Null unless a review of that intent is due from that executor. */
  static begin(db: Database, id: string, executor: string, lastRefusal: string | null = null): ReviewRun | null {
    return db.read(() => {
      const intent = intentById(db, id);
      return intent?.executor === executor && isAwake(intent) ? new ReviewRun(db, intent, lastRefusal) : null;
    });
  }

  private constructor(db: Database, intent: Intent, lastRefusal: string | null) {
    this.#db = db;
    this.#began = intent;
    this.#input = conversation.lastInput(db, intent.id);
    this.context = {
      principal: intent.principal,
      intent: intent.text,
      policy: intent.policy,
      standing: { ...standingBrief(db, intent.id), stale: this.#standingIsStale() },
      conversation: conversation
        .messagesOf(db, intent.id)
        .map((message) => ({ ...message, unread: message.author === "principal" && message.seq > intent.readTo })),
      questions: conversation.questionsOf(db, intent.id),
      deals: openDealsOf(db, intent.id).map((deal) => {
        const side = this.#sideIn(deal);
        this.#turns.set(deal.id, deal.turns.length);
        const ceiling = ceilingFor(db, intent.id, deal.opportunity);
        return { ...dealView(deal, side), ceiling, needsBrief: needsBrief(side) };
      }),
      refused: lastRefusal,
    };
  }

  isCurrent(): boolean {
    const now = intentById(this.#db, this.#began.id);
    const fence = ["version", "executor", "epoch", "wakesSeen"] as const;
    const isSame = fence.every((part) => now?.[part] === this.#began[part]);
    return isSame && conversation.lastInput(this.#db, this.#began.id) === this.#input;
  }

  /** `elsewhere` is what other hosts found for the same queries. */
  search(queries: string[], elsewhere: Candidate[][] = []): (Candidate & { deal: string | null })[] {
    const here = search(this.#db, this.#began, schemas.parse(schemas.queries, queries, "queries"));
    return merged([here, ...elsewhere]).map((candidate) => {
      if (this.#policy.opensAsItGoes) this.#fenced(() => this.#open(candidate.id));
      return { ...candidate, deal: latestDeal(this.#db, opportunityId(this.#began.id, candidate.id))?.id ?? null };
    });
  }

  brief(update: schemas.DealUpdate): void {
    if (!this.#policy.opensAsItGoes) throw invalid("Under this policy, briefs commit together when the review ends.");
    this.#fenced(() => this.#update(schemas.parse(schemas.dealUpdate, update, "The update")));
  }

  finish(output: unknown): ReviewOutcome {
    try {
      const review = schemas.parse(schemas.review, output, "The review");
      if (this.#policy.opensAsItGoes) for (const update of review.deals.splice(0)) this.brief(update);
      this.#fenced(() => this.#commit(review));
      return { outcome: "recorded" };
    } catch (error) {
      if (error instanceof Stale) return { outcome: "stale" };
      if (error instanceof DealError) return { outcome: "refused", cause: error.message };
      throw error;
    }
  }

  /** For a reviewer that crashed or ran out of time. Nothing is written, so what it had to read stays held. */
  fail(cause: string): ReviewOutcome {
    return this.isCurrent() ? { outcome: "refused", cause } : { outcome: "stale" };
  }

  get #policy() {
    return POLICIES[this.#began.policy];
  }

  #fenced(write: () => void): void {
    this.#db.write(() => {
      if (!this.isCurrent()) throw new Stale();
      write();
    });
  }

  #commit({ standing, deals, open, retire, ask, say }: ReturnType<typeof schemas.review.parse>): void {
    const [db, { id, wakes }] = [this.#db, this.#began];
    if (standing && !this.#policy.standsOnBrief) throw invalid("Under this policy, each deal has a brief of its own.");
    if (standing) this.#saveBrief(null, standing);
    for (const update of deals) this.#update(update);
    if (open.length > 0 && (!this.#policy.standsOnBrief || this.#standingIsStale()))
      throw refused("A review chooses candidates only under mandate, and once the standing brief is up to date.");
    for (const { candidate, brief = {} } of open) {
      const deal = this.#open(candidate);
      if (deal) this.#saveBrief(deal.opportunity, brief);
    }
    for (const question of retire) conversation.retireQuestion(db, id, question);
    this.#ask(ask);
    for (const text of say)
      conversation.addMessage(db, id, { opportunity: null, author: "agent", kind: "message", text, question: null });
    markReviewed(db, id, wakes, this.#input);
  }

  #open(candidate: string): Deal | null {
    const deal = openOpportunity(this.#db, this.#began, candidate);
    if (deal) this.#turns.set(deal.id, 0);
    return deal;
  }

  #update({ deal: id, brief, decision }: schemas.DealUpdate): void {
    const deal = this.#dealNamed(id);
    if (!isOpen(deal)) return;
    if (deal.turns.length !== (this.#turns.get(id) ?? deal.turns.length)) throw new Stale();
    const side = this.#sideIn(deal);
    const now = directiveOf(deal, side);
    const isOverruled = side.decision?.source === "principal" && (now === "stop" || now === "decline");
    const isRedirected = decision !== undefined && decision !== now && !isOverruled;
    const saved = brief && this.#saveBrief(deal.opportunity, brief);
    if (isRedirected) addDecision(this.#db, side.intent.id, deal, "review", decision);
    const isRebriefed = saved && (needsBrief(side) || !isDeepStrictEqual(saved, side.brief && contentOf(side.brief)));
    if (isRedirected || isRebriefed) restartSide(this.#db, side.intent.id, deal.opportunity);
  }

  #saveBrief(opportunity: string | null, draft: schemas.BriefDraft) {
    const { id, policy } = this.#began;
    const ceiling = ceilingFor(this.#db, id, opportunity);
    const { text = ceiling.text, facts = ceiling.facts, needs = ceiling.needs } = draft;
    const content = { text, facts, needs, limits: draft.limits ?? ceiling.limits, may: draft.may ?? ceiling.may };
    const heard = conversation
      .messagesOf(this.#db, id)
      .filter((message) => message.author === "principal" && concerns(message, opportunity))
      .map((message) => message.text);
    const fault = briefFault(content, ceiling, policy, [ceiling.text, ...heard]);
    if (fault) throw refused(fault);
    addBrief(this.#db, id, { ...content, opportunity, source: "review", basis: this.#input });
    return content;
  }

  #ask(wanted: { text: string; fact?: string; deal?: string }[]): void {
    const { id } = this.#began;
    const open = conversation.questionsOf(this.#db, id).filter(({ state }) => state === "open");
    const questions = wanted
      .map(({ text, fact = null, deal }) => {
        const opportunity = deal === undefined ? null : this.#dealNamed(deal).opportunity;
        return { opportunity, source: "review" as const, text, fact };
      })
      .filter(
        ({ text, opportunity }) => !open.some((asked) => asked.text === text && asked.opportunity === opportunity),
      );
    const { batch } = this.#policy;
    if (batch !== null && questions.length > batch) throw refused(`Ask at most ${batch} questions at once.`);
    if (batch !== null && questions.length > 0 && open.some(({ source }) => source === "review"))
      throw refused("Your last questions are still open; retire them, or wait for the answers.");
    conversation.addBatch(this.#db, id, questions);
  }

  #standingIsStale(): boolean {
    const { id } = this.#began;
    return (
      this.#policy.standsOnBrief && standingBrief(this.#db, id).basis < conversation.lastInputOn(this.#db, id, null)
    );
  }

  #dealNamed(id: string): Deal {
    const deal = dealById(this.#db, id);
    if (deal && this.#sideIn(deal).intent.id === this.#began.id) return deal;
    throw invalid(`This intent has no deal ${id}.`);
  }

  #sideIn({ opener, responder }: Deal): Side {
    return opener.intent.id === this.#began.id ? opener : responder;
  }
}
