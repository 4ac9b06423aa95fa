// The scheduler: finds the turns and deal reviews that are due, and runs them. Several runners may
// share a database, and none holds state that a crash could lose.
import { setMaxListeners } from "node:events";
import { HostLink } from "../away/link.ts";
import { builtInReviewer } from "../built-in/reviewer.ts";
import { builtInSpeaker } from "../built-in/speaker.ts";
import { isReviewDue } from "../host/reviews.ts";
import { isDue } from "../host/turns.ts";
import { stateOf } from "../host/views.ts";
import { sidesOf } from "../rules/protocol.ts";
import { type ClaimHolder, claim, release } from "../store/claims.ts";
import { type Database, writeVersionOf } from "../store/database.ts";
import { dealById, openDealIds } from "../store/deals.ts";
import { HOST, intentsDueForReview } from "../store/intents.ts";
import { type AgentContext, bargain, review } from "./agent.ts";
import { type RunOptions, THIS_PROCESS } from "./options.ts";
import { Poller } from "./poller.ts";

const POLL_MS = 250;

interface RunnerJob {
  subject: string;
  work(): Promise<unknown>;
}

export class Runner {
  readonly #agent: AgentContext;
  readonly #options: RunOptions;
  readonly #holder: ClaimHolder;
  readonly #poller: Poller;
  readonly #stop = new AbortController();
  readonly #running = new Map<string, Promise<unknown>>();
  /**
   * For each intent whose deal review kept failing, its `wakes` count at the time. The review is
   * not retried until that count changes.
   */
  readonly #givenUp = new Map<string, number>();
  #queue: RunnerJob[] = [];
  /**
   * The database's write version when it last had no work. It is not scanned again until that
   * changes.
   */
  #idleAt: string | null = null;
  #failure: { error: unknown } | undefined;
  #movedAt = Date.now();
  #wake = () => {};

  constructor(db: Database, options: RunOptions) {
    const {
      speaker = builtInSpeaker,
      executor = HOST,
      deadlineMs = 300_000,
      venues = [],
    } = options;
    setMaxListeners(0, this.#stop.signal);
    this.#options = options;
    this.#holder = options.holder ?? THIS_PROCESS;
    this.#agent = {
      db,
      speaker,
      executor,
      deadlineMs,
      reviewer: options.reviewer ?? builtInReviewer(),
      links: venues.map((venue) => new HostLink(db, venue)),
      signal: this.#stop.signal,
      unavailable: options.unavailable,
      emit: (event) => options.onEvent?.(event),
    };
    this.#poller = new Poller(this.#agent, {
      moved: () => this.#moved(),
      // Retry failed deal reviews, which may have failed because that host was down.
      recovered: () => {
        this.#givenUp.clear();
        this.#idleAt = null;
      },
    });
  }

  async run(): Promise<void> {
    const { signal, unavailable, follow } = this.#options;
    const stop = () => this.#stop.abort();
    const timer = setInterval(() => {
      this.#poller.markAllDue();
      this.#wake();
    }, POLL_MS);
    signal?.addEventListener("abort", stop);
    unavailable?.addEventListener("abort", stop);
    try {
      while (!signal?.aborted && !unavailable?.aborted && !this.#stop.signal.aborted) {
        const woken = new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        this.#startJobs();
        this.#startPolls();
        if (this.#running.size === 0 && !follow && !this.#expectsMore()) break;
        await woken;
      }
    } finally {
      stop();
      clearInterval(timer);
      signal?.removeEventListener("abort", stop);
      unavailable?.removeEventListener("abort", stop);
      await Promise.all(this.#running.values());
    }
    if (this.#failure) throw this.#failure.error;
  }

  #startJobs(): void {
    const hasRoom = () => this.#running.size - this.#poller.underWay < (this.#options.jobs ?? 16);
    for (let looked = false; hasRoom(); ) {
      if (this.#queue.length === 0 && !looked)
        [this.#queue, looked] = [this.#dueJobs().reverse(), true];
      const job = this.#queue.pop();
      if (!job) return;
      if (this.#running.has(job.subject) || !claim(this.#agent.db, job.subject, this.#holder))
        continue;
      this.#track(job.subject, async () => {
        await job.work().finally(() => release(this.#agent.db, job.subject, this.#holder));
        this.#moved();
      });
    }
  }

  #startPolls(): void {
    for (const link of this.#poller.due())
      this.#track(`venue ${link.venue.name} ${link.venue.principal}`, () =>
        this.#poller.poll(link),
      );
  }

  #dueJobs(): RunnerJob[] {
    const { db, executor } = this.#agent;
    const writeVersion = writeVersionOf(db);
    if (writeVersion === this.#idleAt) return [];
    return db.read(() => {
      const intents = intentsDueForReview(db, executor).filter(
        (one) => isReviewDue(one) && this.#givenUp.get(one.id) !== one.wakes,
      );
      const deals = this.#openDeals().filter((deal) => isDue(deal, executor));
      if (intents.length + deals.length === 0) this.#idleAt = writeVersion;
      return [
        ...intents.map((intent) => ({
          subject: `review ${intent.id}`,
          work: async () =>
            (await review(this.#agent, intent)) || this.#givenUp.set(intent.id, intent.wakes),
        })),
        ...deals.map(({ id }) => ({ subject: `deal ${id}`, work: () => bargain(this.#agent, id) })),
      ];
    });
  }

  #track(subject: string, work: () => Promise<void>): void {
    const ended = work().catch((error) => {
      this.#failure ??= { error };
      this.#stop.abort();
    });
    this.#running.set(
      subject,
      ended.finally(() => {
        this.#running.delete(subject);
        // Scans skip a deal while its job is running, so scan again now that the job has ended.
        if (subject.startsWith("deal ")) this.#idleAt = null;
        this.#wake();
      }),
    );
  }

  #moved(): void {
    this.#movedAt = Date.now();
    this.#poller.markAllDue();
  }

  #expectsMore(): boolean {
    if (Date.now() - this.#movedAt >= (this.#options.patienceMs ?? 0)) return false;
    const isAway = this.#openDeals().some(
      (deal) => stateOf(deal) === "open" && sidesOf(deal).some(({ intent }) => intent.away),
    );
    return isAway || this.#poller.hasFault;
  }

  #openDeals() {
    const { db } = this.#agent;
    return openDealIds(db).flatMap((id) =>
      this.#running.has(`deal ${id}`) ? [] : (dealById(db, id) ?? []),
    );
  }
}
