import { ignoring } from "../debug.ts";
import { sharedAbortController } from "../process/abort.ts";
import { Notifier } from "../process/notifier.ts";
import type { Verification } from "../rules/verification.ts";
import type { Batch } from "./batch.ts";
import type { Candidate, Judgment, Refused, StagedCommit } from "./candidate.ts";

/** The bounds on how long a batch waits for one more candidate. */
const SHORTEST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 5 * 60_000;

export interface QueueVerifier {
  stage(candidate: Candidate, parent: string, signal: AbortSignal): Promise<StagedCommit | Refused>;
  /** Does as much of `judge` as can be done before the commit's turn. Never rejects. */
  prefetch(staged: StagedCommit, signal: AbortSignal): Promise<void>;
  /** Judges a commit by everything but its neighbours' checks. */
  judge(staged: StagedCommit, signal: AbortSignal): Promise<Judgment>;
  newBatch(): Batch;
  /** Starts the checks that `judgeBatch` will ask for. */
  prefetchBatch(batch: Batch, signal: AbortSignal): void;
  /** Judges a batch by its neighbours' checks, beginning with those whose ids are `suspected`. */
  judgeBatch(batch: Batch, suspected: Set<string>, signal: AbortSignal): Promise<BatchVerdict>;
}

export interface BatchVerdict {
  /** The results on the batch's last commit. */
  results: Verification["results"];
  /** The ids of the broken checks, the positions of the members to blame, and what to tell one. */
  breakage?: { checks: string[]; breakers: number[] } & Refused;
}

/** A judgment, with the commit that passed. */
type Judged = Exclude<Judgment, { verification: Verification }> | Verified;
type Verified = { verification: Verification; staged: StagedCommit };

/** A candidate merged onto one parent, and what has been found out about that commit. */
interface Stack {
  parent: string;
  staged: Promise<StagedCommit | Refused>;
  /** Aborted once the commit is no longer wanted. */
  controller: AbortController;
  prefetching?: Promise<void>;
  judging?: Promise<Judged>;
  judged?: Judged;
  hasPrefetchedBatch?: true;
}

interface Entry {
  candidate: Candidate;
  conclude(judgment: Judgment): void | Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
  stack?: Stack;
  /** The checks that broke in a batch in which this candidate was blamed. It now goes alone. */
  suspectedOf?: string[];
  wasTriedOnTip?: true;
}

interface Passed {
  entry: Entry;
  verification: Verification;
}

/**
 * Lands candidates in batches. Each is stacked on those ahead of it and judged on its own commit.
 * The neighbours' checks then run once, on the batch's last commit, and the candidates land one at a
 * time. A candidate is only ever landed or refused on the real tip.
 */
export class MergeQueue {
  readonly #verifier: QueueVerifier;
  readonly #tip: () => string;
  readonly #depth: number;
  readonly #notifier = new Notifier();
  #entries: Entry[] = [];
  /** The work on the batch at the head. It is aborted, and begun again, if a member leaves. */
  #round: AbortController | null = null;
  /** The last member of that batch, once no more can join it. */
  #batchEnd: Entry | null = null;
  #concluding: Entry | null = null;
  #mayWait = false;
  #expectsMore = true;
  /** The last verified candidate did not land, so a batch would be stacked on it in vain. */
  #isBranchStuck = false;
  #generation = 0;

  /** `depth` is how many candidates are verified at once. */
  constructor(verifier: QueueVerifier, tip: () => string, depth: number) {
    this.#verifier = verifier;
    this.#tip = tip;
    this.#depth = depth;
  }

  get length(): number {
    return this.#entries.length;
  }

  /** The ids of the steps whose candidates are in the queue. */
  get steps(): string[] {
    return this.#entries.map(({ candidate }) => candidate.step.id);
  }

  /** Says whether a batch that is not full may wait for more candidates. */
  allowWaiting(mayWait: boolean): void {
    this.#mayWait = mayWait;
    if (!mayWait) this.#notifier.notify();
  }

  /** Says whether agents are at work. If none is, the last batch will stay as it is. */
  expectMore(isExpected: boolean): void {
    const hasEnded = this.#expectsMore && !isExpected;
    this.#expectsMore = isExpected;
    if (hasEnded) this.#restack();
  }

  /**
   * Queues a candidate. `conclude` gets a judgment that was made on the tip as it is, and may move
   * the tip. No other candidate is concluded meanwhile.
   */
  async submit(
    candidate: Candidate,
    signal: AbortSignal,
    conclude: Entry["conclude"],
  ): Promise<void> {
    signal.throwIfAborted();
    const entry: Entry = { candidate, conclude, resolve() {}, reject() {} };
    const cancel = () => this.#fail(entry, signal.reason);
    signal.addEventListener("abort", cancel);
    try {
      await new Promise<void>((resolve, reject) => {
        Object.assign(entry, { resolve, reject });
        this.#entries.push(entry);
        this.#restack();
        this.#notifier.notify();
        if (!this.#round) void this.#work();
      });
    } finally {
      signal.removeEventListener("abort", cancel);
      // Whatever was aborted for this candidate ends before its caller goes on.
      await Promise.allSettled([entry.stack?.prefetching, entry.stack?.judging]);
    }
  }

  async #work(): Promise<void> {
    while (this.#entries.length > 0) {
      const round = sharedAbortController();
      this.#round = round;
      const { signal } = round;
      await this.#landBatch(signal).catch((error) => {
        const [head] = this.#entries;
        if (head && !signal.aborted) this.#fail(head, error);
      });
      round.abort();
      this.#batchEnd = null;
    }
    this.#round = null;
  }

  async #landBatch(signal: AbortSignal): Promise<void> {
    const { batch, passed } = await this.#gather(signal);
    const last = passed.at(-1);
    if (!last) return;
    this.#batchEnd = last.entry;
    const suspected = new Set(this.#entries.flatMap(({ suspectedOf = [] }) => suspectedOf));
    const verdict = await this.#verifier.judgeBatch(batch, suspected, signal);
    signal.throwIfAborted();
    const { breakage } = verdict;
    const results = [...last.verification.results, ...verdict.results];
    if (breakage && passed.length > 1) return this.#setAside(passed, breakage);
    if (breakage) return this.#conclude(last.entry, { refusal: { ...breakage.refusal, results } });

    last.verification = { ...last.verification, results };
    for (const { entry, verification } of passed) {
      await this.#conclude(entry, { verification });
      this.#isBranchStuck = this.#tip() !== verification.commit;
      if (this.#isBranchStuck || signal.aborted) return;
    }
  }

  /** Judges candidates from the head on, each on the one before, until they make a batch. */
  async #gather(signal: AbortSignal): Promise<{ batch: Batch; passed: Passed[] }> {
    const batch = this.#verifier.newBatch();
    const passed: Passed[] = [];
    for (;;) {
      const entry = await this.#entryAfter(passed, signal);
      signal.throwIfAborted();
      if (!entry || (entry.suspectedOf && passed.length > 0)) break;
      const parent = passed.at(-1)?.verification.commit ?? this.#tip();
      const judgment = await this.#unlessFailing(entry, signal, this.#judge(entry, parent));
      if ("verification" in judgment) {
        passed.push({ entry, verification: judgment.verification });
        batch.add(judgment.staged);
        if (entry.suspectedOf || this.#isBranchStuck || batch.isFull) break;
      } else if (passed.length === 0) {
        await this.#conclude(entry, judgment);
        break;
      } else if (!(await this.#refuseOnTip(entry, judgment, signal))) break;
    }
    return { batch, passed };
  }

  /** The next candidate. It is waited for, for half as long as the batch's slowest agent took. */
  async #entryAfter(passed: Passed[], signal: AbortSignal): Promise<Entry | undefined> {
    const patience = Math.max(...passed.map(({ entry }) => entry.candidate.agentMs / 2));
    const waitMs = Math.min(Math.max(patience, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
    const until = performance.now() + waitMs;
    const left = () => Math.ceil(until - performance.now());
    const next = () => this.#entries[passed.length];
    while (!next() && passed.length > 0 && this.#mayWait && !signal.aborted && left() > 0)
      await this.#notifier.wait(left());
    return next();
  }

  /**
   * Refuses a candidate that failed on top of a batch, if it fails without the batch too. The batch
   * can then go on filling. Otherwise the batch has to land first, so that the agent gets to see it.
   */
  async #refuseOnTip(entry: Entry, onBatch: Judgment, round: AbortSignal): Promise<boolean> {
    if (entry.wasTriedOnTip || ("refusal" in onBatch && onBatch.refusal.collided)) return false;
    entry.wasTriedOnTip = true;
    const onTip = this.#judgeStaged(
      this.#verifier.stage(entry.candidate, this.#tip(), round),
      round,
    );
    const judgment = await this.#unlessFailing(entry, round, onTip);
    if ("verification" in judgment) return false;
    await this.#conclude(entry, judgment);
    return true;
  }

  /** Moves the breakers behind the rest of their batch, where each is then judged alone. */
  #setAside(passed: Passed[], { checks, breakers }: NonNullable<BatchVerdict["breakage"]>): void {
    const members = passed.map(({ entry }) => entry);
    const blamed = members.filter((_, position) => breakers.includes(position));
    for (const entry of blamed) entry.suspectedOf = checks;
    const others = members.filter((entry) => !blamed.includes(entry));
    this.#entries.splice(0, members.length, ...others, ...blamed);
    this.#restack();
  }

  /** Waits for work on one candidate. An error in it fails that candidate's submission alone. */
  async #unlessFailing<T>(entry: Entry, round: AbortSignal, work: Promise<T>): Promise<T> {
    try {
      const result = await work;
      round.throwIfAborted();
      return result;
    } catch (error) {
      if (!round.aborted) this.#fail(entry, error);
      throw error;
    }
  }

  async #conclude(entry: Entry, judgment: Judgment): Promise<void> {
    this.#concluding = entry;
    try {
      await entry.conclude(judgment);
      entry.resolve();
    } catch (error) {
      entry.reject(error);
    }
    this.#concluding = null;
    this.#remove(entry);
  }

  #fail(entry: Entry, error: unknown): void {
    if (entry === this.#concluding || !this.#entries.includes(entry)) return;
    if (entry.stack?.judging) this.#round?.abort();
    entry.reject(error);
    this.#remove(entry);
  }

  #remove(entry: Entry): void {
    entry.stack?.controller.abort();
    this.#entries = this.#entries.filter((other) => other !== entry);
    this.#restack();
    this.#notifier.notify();
  }

  /** Judges a candidate on `parent`, once however often a round begins again. */
  #judge(entry: Entry, parent: string): Promise<Judged> {
    const stack = this.#stack(entry, parent);
    stack.judging ??= this.#judgeStaged(stack.staged, stack.controller.signal).then((judged) => {
      stack.judged = judged;
      this.#restack();
      return judged;
    });
    return stack.judging;
  }

  async #judgeStaged(staging: Stack["staged"], signal: AbortSignal): Promise<Judged> {
    const staged = await staging;
    if ("refusal" in staged) return staged;
    const judgment = await this.#verifier.judge(staged, signal);
    if (!("verification" in judgment)) return judgment;
    // The verifier may have made the commit again, with another receipt.
    return { ...judgment, staged: { ...staged, commit: judgment.verification.commit } };
  }

  #restack(): void {
    // While a candidate is being concluded, the tip may already hold it.
    if (this.#concluding) return;
    // An error here is met again, and reported, when its candidate is judged.
    this.#speculate(++this.#generation).catch(ignoring("staging queued candidates"));
  }

  /** Starts the checks of the next candidates, and of the batches that they will fill. */
  async #speculate(generation: number): Promise<void> {
    let parent = this.#tip();
    let batch = this.#verifier.newBatch();
    let room = this.#depth;
    // Where a breaker stands in the queue, the next batches cannot be foreseen.
    const foreseesBatches = !this.#entries.some(({ suspectedOf }) => suspectedOf);
    let closed = this.#batchEnd ? this.#entries.indexOf(this.#batchEnd) + 1 : 0;
    for (const entry of [...this.#entries]) {
      const isJudged = entry.stack?.parent === parent && entry.stack.judged;
      if (!isJudged && room-- === 0) return;
      const stack = this.#stack(entry, parent);
      const known = stack.judged ?? (await stack.staged);
      if (generation !== this.#generation) return;
      const isInClosedBatch = closed-- > 0;
      const member = "verification" in known ? known.staged : known;
      if (!("commit" in member)) continue;
      parent = member.commit;
      if (isInClosedBatch) batch.landsAfter(entry.candidate);
      if (isInClosedBatch || !foreseesBatches) continue;
      batch.add(member);
      const isLast = !this.#expectsMore && entry === this.#entries.at(-1);
      if (!batch.isFull && !isLast) continue;
      if (!stack.hasPrefetchedBatch) this.#verifier.prefetchBatch(batch, stack.controller.signal);
      stack.hasPrefetchedBatch = true;
      batch = batch.next();
    }
  }

  #stack(entry: Entry, parent: string): Stack {
    if (entry.stack?.parent === parent) return entry.stack;
    entry.stack?.controller.abort();
    const controller = sharedAbortController();
    const { signal } = controller;
    const staged = this.#verifier.stage(entry.candidate, parent, signal).then((result) => {
      if (!("refusal" in result)) stack.prefetching = this.#verifier.prefetch(result, signal);
      return result;
    });
    const stack: Stack = { parent, staged, controller };
    entry.stack = stack;
    return stack;
  }
}
