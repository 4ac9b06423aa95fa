// A guest's half of a deal between two machines. All that it owes is stored, so either side may restart at any point.
import { refused } from "../errors.ts";
import type { Intent, SearchMatch } from "../model.ts";
import { quotes } from "../rules/quoting.ts";
import * as schemas from "../schemas.ts";
import { latestBrief } from "../store/briefs.ts";
import type { Database } from "../store/database.ts";
import { intentById, intentsOf, networksOf, requestReview } from "../store/intents.ts";
import {
  forgetSearch,
  type OutboxEntry,
  recordSearch,
  unfinishedEntries,
} from "../store/outbox.ts";
import {
  answerConfirmation,
  applyResult,
  endPendingAcceptance,
  prepareToSend,
} from "./delivery.ts";
import { copyDeal, copyIntent } from "./mirror.ts";
import {
  changes,
  found,
  type Greeting,
  type GuestRequest,
  greeting,
  requestResult,
} from "./requests.ts";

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
const MAX_PAGES_PER_SYNC = 200;
const MAX_BACKOFF_MS = 3000;
const REPLY = "The host's reply";

/** Asks a host whom a credential stands for. */
export async function greet(call: Venue["call"], signal?: AbortSignal): Promise<Greeting> {
  return schemas.parse(greeting, await call({ op: "hello" }, signal), REPLY);
}

export class HostLink {
  readonly venue: Venue;
  readonly #db: Database;
  /** Each intent of ours that the host has, and what it was last told of it. Null until it has been asked. */
  #published: Map<string, string> | null = null;
  /** The revision of each deal in which an acceptance waits for the opener's word. */
  readonly #confirming = new Map<string, number>();
  /** Intents that were woken to search there, so that a search that always fails cannot wake them for ever. */
  readonly #woken = new Set<string>();
  #since = 0;
  #queue: Promise<unknown> = Promise.resolve();
  #changedAt = Date.now();
  #backoff = { until: 0, result: Promise.resolve(false), local: "" };

  constructor(db: Database, venue: Venue) {
    this.#db = db;
    this.venue = venue;
  }

  /** `sync`, less and less often while nothing happens at either end. */
  async poll(signal: AbortSignal): Promise<boolean> {
    const local = JSON.stringify([
      this.#intents().map(({ version, wakesSeen }) => [version, wakesSeen]),
      this.#unfinished(),
    ]);
    if (local !== this.#backoff.local) this.#changedAt = Date.now();
    else if (Date.now() < this.#backoff.until) return this.#backoff.result;
    const until = Date.now() + Math.min(MAX_BACKOFF_MS, (Date.now() - this.#changedAt) / 10);
    const result = this.sync(signal);
    this.#backoff = { until, result, local };
    if (!(await result)) return false;
    this.#changedAt = Date.now();
    this.#backoff.until = 0;
    return true;
  }

  /** Sends what is owed and copies what is new. Tells whether anything was. */
  async sync(signal?: AbortSignal): Promise<boolean> {
    const { hasChanged, refusal } = await this.#serialized(async () => {
      const refusal = await this.#publish(signal);
      const before = this.#since;
      await this.#pull(signal);
      for (const [id, revision] of this.#confirming)
        this.#db.write(() => answerConfirmation(this.#db, id, revision));
      const sent = await this.#push(signal);
      return {
        hasChanged: this.#requestSearchReviews() || sent || this.#since !== before,
        refusal,
      };
    }).catch((error) => {
      this.#woken.clear();
      throw error;
    });
    // Said last, so that one intent that the host will not take holds up no deal.
    if (refusal) throw refused(refusal);
    return hasChanged;
  }

  /** Finds nothing if the host is down. The review is then woken again once it is back. */
  async search(id: string, queries: string[], signal?: AbortSignal): Promise<SearchMatch[]> {
    const intent = this.#ownIntent(id);
    if (!intent || this.#networksOf(intent).length === 0) return [];
    // A reviewer that has read the brief wrote these.
    const brief = latestBrief(this.#db, id, null)?.text ?? "";
    const safeQueries = schemas
      .parse(schemas.queries, queries, "queries")
      .filter((one) => !quotes(one, brief, intent.text));
    const reply = await this.#serialized(async () => {
      await this.#publish(signal);
      return schemas.parse(
        found,
        await this.venue.call({ op: "search", intent: id, queries: safeQueries }, signal),
        REPLY,
      );
    }).catch(() => null);
    return this.#db.write(() => {
      if (reply) recordSearch(this.#db, id, this.venue.name, this.#networksOf(intent));
      else forgetSearch(this.#db, id, this.venue.name);
      return (
        reply?.candidates.filter((one) => copyIntent(this.#db, this.venue.name, intent, one)) ?? []
      );
    });
  }

  #serialized<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    // After a failure, nothing is assumed of what the host has.
    this.#queue = result.catch(() => {
      this.#published = null;
    });
    return result;
  }

  /** Returns the host's words if it refused an intent. */
  async #publish(signal?: AbortSignal): Promise<string | undefined> {
    this.#published ??= new Map(
      (await greet(this.venue.call, signal)).intents.map((id) => [id, ""]),
    );
    const published = this.#published;
    let refusal: string | undefined;
    for (const id of new Set([
      ...published.keys(),
      ...this.#intents().map((intent) => intent.id),
    ])) {
      const intent = this.#ownIntent(id);
      const request = this.#publishRequest(id, intent);
      // With the version, because another process may have told the host of a change that has since been undone.
      const fingerprint = JSON.stringify([request, intent?.version]);
      if (published.has(id) ? published.get(id) === fingerprint : request.op === "unlist") continue;
      const { outcome, cause } = await this.#send(request, signal);
      if (outcome === "recorded") published.set(id, fingerprint);
      else refusal = `It did not take the intent ${intent?.name ?? id}. ${cause ?? ""}`;
    }
    return refusal;
  }

  /** An intent that this store has lost is paused, since nobody could take its turns. */
  #publishRequest(id: string, intent: Intent | undefined): GuestRequest {
    if (!intent) return { op: "unlist", id, state: "paused" };
    const state = intent.revoked && intent.state === "active" ? "paused" : intent.state;
    const networks = this.#networksOf(intent);
    if (state !== "active" || networks.length === 0) return { op: "unlist", id, state };
    return { op: "publish", id, intent: intent.text, policy: intent.policy, networks };
  }

  async #pull(signal?: AbortSignal): Promise<void> {
    const [db, pending] = [this.#db, this.#unfinished().filter(({ state }) => state === "pending")];
    for (let page = 0; page < MAX_PAGES_PER_SYNC; page++) {
      const reply = schemas.parse(
        changes,
        await this.venue.call({ op: "changes", since: this.#since }, signal),
        REPLY,
      );
      for (const theirs of reply.deals) {
        if (theirs.revision <= this.#since) continue;
        const intent = this.#ownIntent(theirs.intent);
        const id = intent && db.write(() => copyDeal(db, this.venue.name, intent, theirs));
        if (id && theirs.confirming) this.#confirming.set(id, theirs.revision);
        else if (id) this.#confirming.delete(id);
        this.#since = theirs.revision;
      }
      if (reply.more) continue;
      for (const entry of pending.filter(({ deal }) => !this.#confirming.has(deal)))
        db.write(() => endPendingAcceptance(db, entry));
      return;
    }
    throw refused("It has more news than one exchange takes.");
  }

  async #push(signal?: AbortSignal): Promise<boolean> {
    const db = this.#db;
    let sent = false;
    // Clearing one letter can post another, such as the retraction of an acceptance.
    for (
      let after = 0, entry = this.#unfinished(0, 1)[0];
      entry;
      entry = this.#unfinished(after, 1)[0]
    ) {
      const { seq, request } = entry;
      after = seq;
      if (!db.write(() => prepareToSend(db, seq))) continue;
      const reply = await this.#send(request, signal);
      if (reply.outcome === "later") continue;
      sent = true;
      // Until the result is copied the deal stays in transit, so that no speaker takes the same turn again.
      await this.#pull(signal);
      db.write(() => applyResult(db, seq, reply));
    }
    return sent;
  }

  /** For an intent that was last reviewed before it could search there. */
  #requestSearchReviews(): boolean {
    const woken = this.#intents().filter((intent) => {
      const networks = this.#networksOf(intent);
      const isIdle =
        intent.state === "active" && !intent.revoked && intent.wakes === intent.wakesSeen;
      if (!isIdle || networks.length === 0 || this.#woken.has(intent.id)) return false;
      return this.#db.write(() => {
        const isSearchDue = recordSearch(this.#db, intent.id, this.venue.name, networks);
        if (isSearchDue) requestReview(this.#db, intent.id);
        return isSearchDue;
      });
    });
    for (const { id } of woken) this.#woken.add(id);
    return woken.length > 0;
  }

  async #send(request: GuestRequest, signal?: AbortSignal) {
    return schemas.parse(requestResult, await this.venue.call(request, signal), REPLY);
  }

  #unfinished(after = 0, limit = -1): OutboxEntry[] {
    return unfinishedEntries(this.#db, this.venue.name, this.venue.principal, after, limit);
  }

  #intents(): Intent[] {
    return intentsOf(this.#db, this.venue.principal);
  }

  #ownIntent(id: string): Intent | undefined {
    const intent = intentById(this.#db, id);
    return intent?.principal === this.venue.principal && intent.venue === null ? intent : undefined;
  }

  #networksOf({ id }: Intent): string[] {
    return networksOf(this.#db, id).filter((network) => this.venue.networks.includes(network));
  }
}
