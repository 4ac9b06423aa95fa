// A guest's half of a deal between two machines. All that it owes is stored, so either side may restart at any point.
import { BOUNDS } from "../bounds.ts";
import { refuse } from "../host/turns.ts";
import type { Candidate, Deal, Intent, Side } from "../model.ts";
import { dealId, fenceHolds, isOpen, opportunityId } from "../rules/protocol.ts";
import { parse } from "../schemas.ts";
import type { Database } from "../store/database.ts";
import { dealById } from "../store/deals.ts";
import { intentById, intentsOf, networksOf } from "../store/intents.ts";
import { type Letter, markLetter, post, unfinishedLetters } from "../store/outbox.ts";
import { closeSession } from "../store/record.ts";
import { answerConfirmation, copyDeal, copyIntent } from "./mirror.ts";
import { changes, found, type Receipt, type Request, receipt } from "./requests.ts";

/** A principal's membership of networks that another machine hosts. */
export interface Venue {
  /** Names that host in this store, for good. */
  name: string;
  principal: string;
  networks: string[];
  /** Carries a request to that host's `receive`, and brings back its reply. It throws if it cannot. */
  call(request: object, signal?: AbortSignal): Promise<unknown>;
}

/** A host that never runs out of pages must not hold a run for ever. */
const PAGES_A_SYNC = 40;

export class Link {
  readonly venue: Venue;
  readonly #db: Database;
  readonly #published = new Map<string, string>();
  /** Deals in which an acceptance waits for our word. */
  readonly #confirming = new Set<string>();
  #since = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(db: Database, venue: Venue) {
    this.#db = db;
    this.venue = venue;
  }

  /** Sends what is owed and copies what is new. Tells whether anything was. */
  sync(signal?: AbortSignal): Promise<boolean> {
    return this.#inTurn(async () => {
      const before = this.#since;
      await this.#publish(signal);
      await this.#pull(signal);
      for (const id of this.#confirming) this.#db.write(() => answerConfirmation(this.#db, id));
      const sent = await this.#push(signal);
      if (sent) await this.#pull(signal);
      return sent || this.#since !== before;
    });
  }

  search(id: string, queries: string[], signal?: AbortSignal): Promise<Candidate[]> {
    return this.#inTurn(async () => {
      const intent = this.#ownIntent(id);
      if (!intent || this.#networksOf(intent).length === 0) return [];
      await this.#publish(signal);
      const reply = parse(found, await this.venue.call({ op: "search", intent: id, queries }, signal), "The reply");
      return this.#db.write(() => reply.candidates.filter((one) => copyIntent(this.#db, this.venue.name, intent, one)));
    });
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #publish(signal?: AbortSignal): Promise<void> {
    for (const intent of intentsOf(this.#db, this.venue.principal)) {
      const { id, policy, text } = intent;
      const networks = this.#networksOf(intent);
      const state = intent.revoked && intent.state === "active" ? "paused" : intent.state;
      // One that is in none of this host's networks may once have been, and is withdrawn without its words.
      const request: Request = { op: "publish", id, policy, state, networks, intent: networks[0] ? text : "Withdrawn" };
      if (this.#published.get(id) === JSON.stringify(request)) continue;
      parse(receipt, await this.venue.call(request, signal), "The reply");
      this.#published.set(id, JSON.stringify(request));
    }
  }

  async #pull(signal?: AbortSignal): Promise<void> {
    for (let page = 0; page < PAGES_A_SYNC; page++) {
      const { deals } = parse(
        changes,
        await this.venue.call({ op: "changes", since: this.#since }, signal),
        "The reply",
      );
      for (const theirs of deals) {
        const intent = this.#ownIntent(theirs.intent);
        if (intent) this.#db.write(() => copyDeal(this.#db, this.venue.name, intent, theirs));
        const id = dealId(opportunityId(theirs.intent, theirs.counterpart.id), theirs.session);
        if (intent && theirs.confirming && theirs.youOpen) this.#confirming.add(id);
        else this.#confirming.delete(id);
        this.#since = Math.max(this.#since, theirs.revision);
      }
      if (deals.length < BOUNDS.dealsPerPage) return;
    }
  }

  async #push(signal?: AbortSignal): Promise<boolean> {
    let sent = false;
    for (const letter of unfinishedLetters(this.#db)) {
      if (!this.#db.write(() => this.#clear(letter))) continue;
      const reply = parse(receipt, await this.venue.call(letter.request, signal), "The reply");
      if (reply.outcome === "later") continue;
      sent = true;
      // Until the result is copied the deal stays in transit, so that no speaker takes the same turn again.
      if (reply.outcome !== "pending") await this.#pull(signal);
      this.#db.write(() => this.#settle(letter, reply));
    }
    return sent;
  }

  /** Whether to send `letter` now. What an agent said is dropped if its authority has moved since. */
  #clear(letter: Letter): boolean {
    const [deal, side] = this.#dealOf(letter);
    if (deal.venue !== this.venue.name || side.intent.principal !== this.venue.principal) return false;
    const { fence, request, state, tried } = letter;
    const isOpening = request.op === "open";
    if (isOpening && isOpen(deal) && (side.intent.revoked || side.intent.epoch !== fence?.epoch) && !tried)
      closeSession(this.#db, deal, "It was not opened, because the agent's authority had ended.");
    if (fence && !isOpening && !fenceHolds(deal, side, fence)) {
      markLetter(this.#db, { ...letter, state: "over" });
      if (tried && isOpen(deal) && request.op === "move" && request.move.action === "accept")
        post(this.#db, deal, { op: "retract", deal: deal.id, turns: request.turns });
      return false;
    }
    const isNeverOpened = isOpening && !tried && !isOpen(this.#dealOf(letter)[0]);
    markLetter(this.#db, { ...letter, tried: !isNeverOpened, state: isNeverOpened ? "over" : state });
    return state === "due" && !isNeverOpened;
  }

  #settle(letter: Letter, { outcome, cause = "The host refused it." }: Receipt): void {
    markLetter(this.#db, { ...letter, state: outcome === "pending" ? "pending" : "over" });
    const [deal, side] = this.#dealOf(letter);
    if (outcome === "recorded" || outcome === "pending" || !isOpen(deal)) return;
    if (letter.request.op === "open") closeSession(this.#db, deal, `It could not be opened. ${cause}`);
    if (letter.request.op === "move" && letter.fence && fenceHolds(deal, side, letter.fence))
      refuse(this.#db, deal, side, cause);
  }

  #dealOf({ deal: id }: Letter): [Deal, Side] {
    const deal = dealById(this.#db, id) as Deal;
    return [deal, deal.opener.intent.venue === null ? deal.opener : deal.responder];
  }

  #ownIntent(id: string): Intent | undefined {
    const intent = intentById(this.#db, id);
    return intent?.principal === this.venue.principal && intent.venue === null ? intent : undefined;
  }

  #networksOf({ id }: Intent): string[] {
    return networksOf(this.#db, id).filter((network) => this.venue.networks.includes(network));
  }
}
