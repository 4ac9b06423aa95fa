import { BOUNDS } from "../bounds.ts";
import { invalid, refused } from "../errors.ts";
import type { AgentFailure, Deal, Directive, Intent, Message, Question, Side } from "../model.ts";
import { POLICIES } from "../rules/policies.ts";
import { isOpen, otherSide, sidesOf } from "../rules/protocol.ts";
import * as schemas from "../schemas.ts";
import { addDecision, latestBrief } from "../store/briefs.ts";
import { questionsOf, retireQuestions } from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import { dealById, dealsOf, latestDeal } from "../store/deals.ts";
import {
  bumpIntentVersion,
  intentsOf,
  putPrincipal,
  recordEvent,
  requestManualReview,
  requestReview,
} from "../store/intents.ts";
import { restartStalledSides } from "../store/sides.ts";
import { type AboutDeal, dealNamer, newMessages, presentFailures } from "./dialogue.ts";
import * as input from "./input.ts";
import { type Offers, offersFor } from "./offers.ts";
import { openNextSession } from "./opening.ts";
import * as principalActions from "./principal-actions.ts";
import { messageReceipt, type Receipt, requireBargaining } from "./receipts.ts";
import { type DealView, dealView, type IntentView, intentView, openQuestions } from "./views.ts";

/**
 * What an action applies to: one deal, or an intent by name. With neither, it applies to the
 * principal's only intent.
 */
export interface About {
  deal?: string;
  intent?: string;
}

export interface Inbox {
  /** Under the `mandate` policy, the questions of one `batch` must be answered together. */
  questions: (Question & AboutDeal & { intent: string })[];
  /** What the agent has said since the principal last spoke about that intent. */
  messages: (Message & AboutDeal & { intent: string })[];
  /** The speakers and reviewers that could not work, and so hold something up. */
  failures: (AgentFailure & { intent: string })[];
  /** The agreed deals that this principal has not yet approved, and has room for. */
  approvals: DealView[];
  /** The deals that are paused on this principal's side. */
  paused: DealView[];
}

/**
 * Everything that one person can see and do. Each method is one transaction, and throws
 * `DealError`.
 */
export class Principal {
  readonly name: string;
  readonly #db: Database;

  constructor(db: Database, name: string) {
    this.#db = db;
    this.name = schemas.parse(schemas.name, name, "principal");
  }

  intents(): IntentView[] {
    return this.#db.read(() => this.#intents().map((intent) => intentView(this.#db, intent)));
  }

  deals(): DealView[] {
    const viewsOf = ({ id }: Intent) =>
      dealsOf(this.#db, id).map((deal) => dealView(...this.#withSide(deal, deal.id)));
    return this.#db.read(() => this.#intents().flatMap(viewsOf));
  }

  deal(id: string): DealView {
    return this.#db.read(() => dealView(...this.#deal(id)));
  }

  /** The competing offers for one intent, the best first by this principal's own weights. */
  offers(intent?: string): Offers {
    return this.#db.read(() => offersFor(this.#db, this.#intent(intent)));
  }

  inbox(): Inbox {
    return this.#db.read(() => {
      const deals = this.deals();
      const db = this.#db;
      const ofEach = <Item>(itemsOf: (intent: Intent) => Item[]) =>
        this.#intents().flatMap((intent) =>
          itemsOf(intent).map((item) => ({ ...item, intent: intent.name })),
        );
      const isBargaining = ({ name }: Intent) =>
        deals.some(({ intent, next }) => intent === name && next !== null);
      return {
        questions: ofEach((intent) => openQuestions(db, intent).map(dealNamer(db, intent.id))),
        messages: ofEach((intent) => newMessages(db, intent)),
        failures: ofEach((intent) => presentFailures(db, intent, isBargaining(intent))),
        approvals: deals.filter(
          ({ state, approvedBy, blockedBy }) =>
            state === "agreed" && !approvedBy.includes(this.name) && !blockedBy,
        ),
        paused: deals.filter(
          ({ state, reason, blockedBy }) =>
            state === "paused" && reason !== null && blockedBy !== "fulfilled",
        ),
      };
    });
  }

  /**
   * Runs `act` unless an event with this id has been handled, so that a request that is sent twice
   * acts once.
   */
  once(eventId: string, act: () => void): void {
    const id = schemas.parse(schemas.words(256), eventId, "The event's id");
    this.#db.write(() => recordEvent(this.#db, this.name, id) && act());
  }

  /**
   * Adds a mandate. If its name is already in use, it replaces that intent's standing brief,
   * discards turns under way and restarts stalled deals.
   */
  add(mandate: schemas.Mandate): IntentView {
    return this.#db.write(() => {
      const { name } = input.addMandate(this.#db, this.name, mandate);
      return intentView(this.#db, this.#intent(name));
    });
  }

  /** Sends prose to the agent. It is refused if it is about a deal that is already agreed. */
  tell(words: string, about: About = {}): Receipt {
    const text = schemas.parse(schemas.words(BOUNDS.message), words, "The message");
    return this.#about(about, (intent, opportunity) => {
      requireBargaining(this.#db, opportunity);
      input.recordInput(this.#db, intent, { opportunity, kind: "message", text });
      return messageReceipt(this.#db, intent, opportunity);
    });
  }

  amend(change: schemas.Amendment, about: About = {}): void {
    this.#about(about, (intent, opportunity) => input.amend(this.#db, intent, opportunity, change));
  }

  decide(id: string, directive: Directive): void {
    this.#on(id, (deal, { intent }) => {
      if (!isOpen(deal)) throw refused(`Deal ${id} is no longer being bargained.`);
      input.decide(
        this.#db,
        intent,
        deal,
        schemas.parse(schemas.directive, directive, "The decision"),
      );
    });
  }

  /** Answers the agent's questions. The keys of `answers` are question ids. */
  answer(answers: Record<string, string>): Receipt {
    const tidy = (text: string) => schemas.parse(schemas.words(BOUNDS.message), text, "The answer");
    const given = new Map(Object.entries(answers).map(([id, text]) => [id, tidy(text)]));
    return this.#db.write(() => {
      const known = new Set(
        this.#intents().flatMap(({ id }) => questionsOf(this.#db, id).map((asked) => asked.id)),
      );
      const unknownId = [...given.keys()].find((id) => !known.has(id));
      if (unknownId !== undefined)
        throw invalid(`${this.name} has no question ${unknownId}; look in the inbox.`);
      return { notes: this.#intents().flatMap((intent) => input.answer(this.#db, intent, given)) };
    });
  }

  approve(id: string, termsHash: string): void {
    this.#on(id, (deal, side) => principalActions.approve(this.#db, deal, side, termsHash));
  }

  /** Ends a deal at any point before it is done. */
  reject(id: string): void {
    this.#on(id, (deal, side) => principalActions.withdraw(this.#db, deal, side));
  }

  /** Records that an approved deal has been carried out. */
  done(id: string, { verified = false } = {}): void {
    this.#on(id, (deal, side) => principalActions.complete(this.#db, deal, side, verified));
  }

  /**
   * Marks an approved deal as work that a program will verify. From then on, `done` is refused
   * unless it is called with `verified`.
   */
  hire(id: string): void {
    this.#on(id, (deal, side) => principalActions.hire(this.#db, deal, side));
  }

  /**
   * Withdraws authority. Given a deal, this ends it even if approved, and stops later sessions.
   * Given an intent, its agent can do nothing more.
   */
  revoke({ deal: id, intent: name }: About = {}): void {
    this.#db.write(() => {
      if (id === undefined)
        return bumpIntentVersion(this.#db, this.#intent(name), { revoked: true });
      const [deal, side] = this.#deal(id);
      if (deal.id !== latestDeal(this.#db, deal.opportunity)?.id)
        throw refused(`Deal ${id} has a later session; revoke that one.`);
      principalActions.withdraw(this.#db, deal, side);
      addDecision(this.#db, side.intent.id, deal, "principal", "stop");
    });
  }

  /** Starts another session with the same counterpart, and returns its id. */
  reopen(id: string): string {
    return this.#on(id, (last, side) => {
      const deal = openNextSession(this.#db, side.intent, otherSide(last, side).intent.id);
      addDecision(this.#db, side.intent.id, deal, "principal", "continue");
      requestReview(this.#db, side.intent.id);
      return deal.id;
    });
  }

  /** Requests a deal review and retries stalled deals, without making any brief out of date. */
  wake(name?: string): void {
    this.#db.write(() => {
      const { id } = this.#intent(name);
      restartStalledSides(this.#db, id);
      requestManualReview(this.#db, id);
    });
  }

  pause(name?: string): void {
    this.#setState(name, "paused");
  }

  /** Goes on with an intent that is paused, or that stopped looking when a deal was done. */
  resume(name?: string): void {
    this.#db.write(() => {
      this.#setState(name, "active");
      principalActions.setLooking(this.#db, this.#intent(name), true);
    });
  }

  close(name?: string): void {
    this.#setState(name, "closed");
  }

  /**
   * Makes `executor` the only one that acts for this principal. `away` means that the executor
   * keeps the principal's briefs on its own machine.
   */
  handover(executor: string, { away = false } = {}): void {
    const name = schemas.parse(schemas.name, executor, "The executor");
    this.#db.write(() => {
      putPrincipal(this.#db, { name: this.name, executor: name, away });
      // Close intents whose briefs stayed on another machine, as nobody here could act for them.
      for (const intent of away ? [] : this.#intents())
        if (!latestBrief(this.#db, intent.id, null))
          principalActions.setState(this.#db, intent, "closed");
    });
  }

  #setState(name: string | undefined, state: Intent["state"]): void {
    this.#db.write(() => {
      const intent = this.#intent(name);
      if (intent.state === state) return;
      if (intent.state === "closed")
        throw refused(`The intent ${intent.name} is closed; add its mandate again.`);
      principalActions.setState(this.#db, intent, state);
      if (state === "closed") retireQuestions(this.#db, intent.id, null);
      if (state === "active" && POLICIES[intent.policy].requestsOwnReviews)
        requestReview(this.#db, intent.id);
    });
  }

  #about<T>({ deal, intent }: About, act: (intent: Intent, opportunity: string | null) => T): T {
    if (deal === undefined) return this.#db.write(() => act(this.#intent(intent), null));
    return this.#on(deal, ({ opportunity }, side) => act(side.intent, opportunity));
  }

  #on<T>(id: string, act: (deal: Deal, side: Side) => T): T {
    return this.#db.write(() => act(...this.#deal(id)));
  }

  #deal(id: string): [Deal, Side] {
    return this.#withSide(dealById(this.#db, id), id);
  }

  #withSide(deal: Deal | undefined, id: string): [Deal, Side] {
    const side =
      deal &&
      sidesOf(deal).find(({ intent }) => intent.principal === this.name && intent.venue === null);
    if (!side) throw invalid(`${this.name} has no deal ${id}.`);
    return [deal, side];
  }

  #intents(): Intent[] {
    return intentsOf(this.#db, this.name);
  }

  #intent(name: string | undefined): Intent {
    const all = this.#intents();
    const live = all.filter(({ state }) => state !== "closed");
    const [intent, another] =
      name === undefined ? (live.length > 0 ? live : all) : all.filter((one) => one.name === name);
    if (intent && !another) return intent;
    if (all.length === 0) throw invalid(`${this.name} has no intent yet; add a mandate.`);
    throw invalid(`Name one of ${this.name}'s intents: ${all.map((one) => one.name).join(", ")}.`);
  }
}
