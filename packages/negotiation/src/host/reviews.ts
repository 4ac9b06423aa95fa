// One deal review: the pass in which a principal's agent reads new input, rewrites briefs and opens
// deals. Its writes are refused if the intent has changed since it began.
import { DealError, invalid } from "../errors.ts";
import type { Intent, SearchMatch } from "../model.ts";
import type { ReviewContext } from "../ports.ts";
import { needsBrief } from "../rules/authority.ts";
import { POLICIES } from "../rules/policies.ts";
import { opportunityId, sideIn } from "../rules/protocol.ts";
import * as schemas from "../schemas.ts";
import { ceilingFor, grantsOf, standingBrief } from "../store/briefs.ts";
import * as conversation from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { latestDeal, openDealsOf } from "../store/deals.ts";
import { intentById } from "../store/intents.ts";
import { approachedBy, fuseRankings, search } from "../store/search.ts";
import { offersFor } from "./offers.ts";
import { DealReviewWriter, StaleReviewError, standingIsStale } from "./review-writer.ts";
import { dealView } from "./views.ts";

export type DealReviewOutcome =
  { outcome: "recorded" | "stale" } | { outcome: "refused"; cause: string };

export const isReviewDue = (intent: Intent) =>
  intent.wakes > intent.wakesSeen && intent.state === "active" && !intent.revoked && !intent.away;

export class DealReviewRun {
  readonly context: ReviewContext;
  readonly #db: Database;
  readonly #began: Intent;
  readonly #input: number;
  readonly #writer: DealReviewWriter;
  #wentStale = false;

  /** Begins a deal review of the intent. Returns null unless one is due from `executor`. */
  static begin(
    db: Database,
    id: string,
    executor: string,
    lastRefusal: string | null = null,
  ): DealReviewRun | null {
    return db.read(() => {
      const intent = intentById(db, id);
      return intent?.executor === executor && isReviewDue(intent)
        ? new DealReviewRun(db, intent, lastRefusal)
        : null;
    });
  }

  private constructor(db: Database, intent: Intent, lastRefusal: string | null) {
    this.#db = db;
    this.#began = intent;
    this.#input = conversation.lastInput(db, intent.id);
    this.context = contextOf(db, intent, lastRefusal);
    this.#writer = new DealReviewWriter(db, intent, this.#input, this.context);
  }

  /** Whether the intent and the principal's input are still as they were when this began. */
  isCurrent(): boolean {
    const now = intentById(this.#db, this.#began.id);
    const fence = ["version", "executor", "epoch", "wakesSeen"] as const;
    const isSame = fence.every((part) => now?.[part] === this.#began[part]);
    return isSame && conversation.lastInput(this.#db, this.#began.id) === this.#input;
  }

  /**
   * Searches for counterparts, merging in `elsewhere`: other hosts' results for the same queries.
   */
  search(
    queries: string[],
    elsewhere: SearchMatch[][] = [],
  ): (SearchMatch & { deal: string | null })[] {
    const [db, intent] = [this.#db, this.#began];
    const newFirst = intent.manualWake > intent.wakesSeen;
    const here = search(db, intent, schemas.parse(schemas.queries, queries, "queries"), newFirst);
    const last = newFirst ? approachedBy(db, intent.id) : undefined;
    return fuseRankings([here, ...elsewhere], last).map((candidate) => {
      if (this.#policy.opensEveryResult) this.#fenced(() => this.#writer.open(candidate.id));
      return {
        ...candidate,
        deal: latestDeal(this.#db, opportunityId(this.#began.id, candidate.id))?.id ?? null,
      };
    });
  }

  brief(update: schemas.DealUpdate): void {
    if (!this.#policy.opensEveryResult)
      throw invalid("Under this policy, briefs commit together when the review ends.");
    this.#fenced(() =>
      this.#writer.update(schemas.parse(schemas.dealUpdate, update, "The update")),
    );
  }

  finish(output: unknown): DealReviewOutcome {
    try {
      const review = schemas.parse(schemas.review, output, "The review");
      // Validate the review before anything is written, so that a malformed one starts no deal.
      if (!this.#policy.usesStandingBrief && (review.standing || review.open.length > 0))
        throw invalid(
          "Under this policy there is no standing brief to save, and a search opens every result.",
        );
      if (this.#policy.opensEveryResult)
        for (const update of review.deals.splice(0)) this.brief(update);
      this.#fenced(() => this.#writer.commit(review));
      return { outcome: "recorded" };
    } catch (error) {
      if (error instanceof StaleReviewError) return { outcome: "stale" };
      if (error instanceof DealError) return { outcome: "refused", cause: error.message };
      throw error;
    }
  }

  /**
   * Ends a deal review whose reviewer crashed or timed out. Nothing is written, so the deals that
   * were held for unread input stay held.
   */
  fail(cause: string): DealReviewOutcome {
    return this.isCurrent() && !this.#wentStale
      ? { outcome: "refused", cause }
      : { outcome: "stale" };
  }

  get #policy() {
    return POLICIES[this.#began.policy];
  }

  #fenced(write: () => void): void {
    try {
      this.#db.write(() => {
        if (!this.isCurrent()) throw new StaleReviewError();
        write();
      });
    } catch (error) {
      // The reviewer may rethrow this error, which must then count as stale, not as its failure.
      this.#wentStale ||= error instanceof StaleReviewError;
      throw error;
    }
  }
}

function contextOf(db: Database, intent: Intent, refused: string | null): ReviewContext {
  const typed = new Map(
    grantsOf(db, intent.id).map(({ seq, facts = {}, limits = {} }) => [
      seq,
      { sets: Object.keys(facts), setsLimits: Object.keys(limits) },
    ]),
  );
  return {
    principal: intent.principal,
    intent: intent.text,
    policy: intent.policy,
    standing: { ...standingBrief(db, intent.id), stale: standingIsStale(db, intent) },
    conversation: conversation.messagesOf(db, intent.id).map((message) => ({
      ...message,
      ...typed.get(message.seq),
      unread: message.author === "principal" && message.seq > intent.readTo,
    })),
    questions: conversation.questionsOf(db, intent.id),
    deals: openDealsOf(db, intent.id).map((deal) => {
      const side = sideIn(deal, intent);
      const ceiling = ceilingFor(db, intent.id, deal.opportunity);
      return { ...dealView(deal, side), ceiling, needsBrief: needsBrief(side) };
    }),
    quantity: intent.quantity,
    offers: offersFor(db, intent).offers,
    refused,
  };
}
