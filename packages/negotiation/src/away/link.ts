// A guest's connection to the host of a network on another machine. Every request is stored before
// it is sent, so either side may restart at any point.
import { refused } from "../errors.ts";
import type { Intent, SearchMatch } from "../model.ts";
import { isLooking } from "../rules/quantity.ts";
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
import { recordSync } from "../store/syncs.ts";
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
  /** The permanent name of the host in this database. */
  name: string;
  principal: string;
  networks: string[];
  /** Sends a request to the host's `receive` and returns the reply. Throws if that fails. */
  call(request: object, signal?: AbortSignal): Promise<unknown>;
}

/** Caps the pages fetched in one sync, so that a faulty host cannot keep a run busy for ever. */
const MAX_PAGES_PER_SYNC = 200;
const MAX_BACKOFF_MS = 3000;
const REPLY = "The host's reply";

/** Asks a host which principal and networks a credential belongs to. */
export async function greet(call: Venue["call"], signal?: AbortSignal): Promise<Greeting> {
  return schemas.parse(greeting, await call({ op: "hello" }, signal), REPLY);
}

export class HostLink {
  readonly venue: Venue;
  readonly #db: Database;
  /**
   * Our intents that the host knows, each with a fingerprint of what we last published. Null until
   * the host has been asked.
   */
  #published: Map<string, string> | null = null;
  /** The revision of each deal in which an acceptance waits for the opener to confirm its offer. */
  readonly #confirming = new Map<string, number>();
  /**
   * Intents for which a deal review was already requested in order to search this host. A search
   * that always fails must not request reviews for ever.
   */
  readonly #woken = new Set<string>();
  #since = 0;
  #queue: Promise<unknown> = Promise.resolve();
  #changedAt = Date.now();
  #backoff = { until: 0, result: Promise.resolve(false), local: "" };

  constructor(db: Database, venue: Venue) {
    this.#db = db;
    this.venue = venue;
  }

  /** Calls `sync`, backing off while nothing changes at either end. */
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

  /** Sends the outbox and copies the host's changes. Returns whether anything changed. */
  async sync(signal?: AbortSignal): Promise<boolean> {
    const { hasChanged, refusal } = await this.#serialized(async () => {
      const refusal = await this.#publish(signal);
      const before = this.#since;
      await this.#pull(signal);
      for (const [id, revision] of this.#confirming)
        this.#db.write(() => answerConfirmation(this.#db, id, revision));
      const sent = await this.#push(signal);
      // What was just copied or delivered may have fulfilled an intent, or freed it.
      if (sent || this.#since !== before) await this.#publish(signal);
      return {
        hasChanged: this.#requestSearchReviews() || sent || this.#since !== before,
        refusal,
      };
    }).catch((error) => {
      this.#woken.clear();
      throw error;
    });
    // Throw the host's rejection of an intent only now, so that it does not hold up any deal.
    if (refusal) throw refused(refusal);
    return hasChanged;
  }

  /**
   * Searches the host for counterparts. If the host is down this finds nothing, and another deal
   * review is requested once it is back.
   */
  async search(id: string, queries: string[], signal?: AbortSignal): Promise<SearchMatch[]> {
    const intent = this.#ownIntent(id);
    if (!intent || !isLooking(intent) || this.#networksOf(intent).length === 0) return [];
    const newFirst = intent.manualWake > intent.wakesSeen;
    // The queries come from a reviewer that read the private brief, so drop any that quote it.
    const brief = latestBrief(this.#db, id, null)?.text ?? "";
    const safeQueries = schemas
      .parse(schemas.queries, queries, "queries")
      .filter((one) => !quotes(one, brief, intent.text));
    // A failure is not reported here: the poller reports a host that is down.
    const reply = await this.#serialized(async () => {
      await this.#publish(signal);
      return schemas.parse(
        found,
        await this.venue.call({ op: "search", intent: id, queries: safeQueries, newFirst }, signal),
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

  /** Runs `work` after all earlier exchanges with the host have ended. */
  #serialized<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    // The caller handles the error. After one, we no longer know which intents the host has.
    this.#queue = result.catch(() => {
      this.#published = null;
    });
    return result;
  }

  /** Brings the host's copies of our intents up to date. Returns why, if it rejected one. */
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
      // The fingerprint includes the version, because another process may have published a change
      // that has since been undone.
      const fingerprint = JSON.stringify([request, intent?.version]);
      if (published.has(id) ? published.get(id) === fingerprint : request.op === "unlist") continue;
      const { outcome, cause } = await this.#send(request, signal);
      if (outcome === "recorded") published.set(id, fingerprint);
      else refusal = `It did not take the intent ${intent?.name ?? id}. ${cause ?? ""}`;
    }
    return refusal;
  }

  /**
   * The request that lists or unlists an intent. An intent missing from this database is paused,
   * since nobody could take its turns.
   */
  #publishRequest(id: string, intent: Intent | undefined): GuestRequest {
    if (!intent) return { op: "unlist", id, state: "paused" };
    // The host is not told why an intent waits, so its quantity stays private.
    const isHeld = intent.revoked || intent.fulfilled;
    const state = isHeld && intent.state === "active" ? "paused" : intent.state;
    const networks = this.#networksOf(intent);
    if (state !== "active" || networks.length === 0) return { op: "unlist", id, state };
    const { text, policy, side, looking } = intent;
    return { op: "publish", id, intent: text, policy, networks, side, looking };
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
      recordSync(db, this.venue.name, this.venue.principal);
      for (const entry of pending.filter(({ deal }) => !this.#confirming.has(deal)))
        db.write(() => endPendingAcceptance(db, entry));
      return;
    }
    throw refused("It has more changes than one sync can fetch.");
  }

  async #push(signal?: AbortSignal): Promise<boolean> {
    const db = this.#db;
    let sent = false;
    // Preparing one entry can queue another, such as the retraction of an acceptance.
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
      // Copy the result before finishing the entry. Until then the deal counts as in transit, which
      // stops a speaker from taking the same turn again.
      await this.#pull(signal);
      db.write(() => applyResult(db, seq, reply));
    }
    return sent;
  }

  /** Requests a deal review for each intent that has not yet searched this host's networks. */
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
