import { ignoring } from "../debug.ts";
import { sharedAbortController } from "../process/abort.ts";
import type { Candidate, Judgment, Refused, StagedCommit } from "./candidate.ts";

export interface QueueVerifier {
  stage(candidate: Candidate, parent: string, signal: AbortSignal): Promise<StagedCommit | Refused>;
  /** Starts the checks that `judge` will ask for, once the candidates `ahead` have landed. */
  prefetch(staged: StagedCommit, ahead: Candidate[], signal: AbortSignal): void;
  judge(staged: StagedCommit, signal: AbortSignal): Promise<Judgment>;
}

interface QueueEntry {
  candidate: Candidate;
  /** Called when the entry reaches the head of the queue. */
  promote(): void;
  stack: {
    parent: string;
    staged: Promise<StagedCommit | Refused>;
    speculation: AbortController;
  } | null;
}

/**
 * Lands candidates one at a time, while verifying them side by side, each stacked on those ahead of
 * it. Speculation only fills the cache of check results. The head alone is judged, and on the real
 * tip.
 */
export class MergeQueue {
  readonly #verifier: QueueVerifier;
  readonly #tip: () => string;
  readonly #depth: number;
  readonly #entries: QueueEntry[] = [];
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

  /**
   * Queues a candidate. `conclude` gets the judgment while the candidate still heads the queue, so
   * that it can move the tip before the next is judged.
   */
  async submit(
    candidate: Candidate,
    signal: AbortSignal,
    conclude: (judgment: Judgment) => void | Promise<void>,
  ): Promise<void> {
    signal.throwIfAborted();
    const entry: QueueEntry = { candidate, promote: () => {}, stack: null };
    try {
      await new Promise<void>((resolve, reject) => {
        entry.promote = resolve;
        signal.addEventListener("abort", () => {
          entry.stack?.speculation.abort();
          reject(signal.reason);
        });
        this.#entries.push(entry);
        this.#advance();
      });
      signal.throwIfAborted();
      const staged = await this.#stage(entry, this.#tip(), []);
      await conclude("refusal" in staged ? staged : await this.#verifier.judge(staged, signal));
    } finally {
      entry.stack?.speculation.abort();
      this.#entries.splice(this.#entries.indexOf(entry), 1);
      this.#advance();
    }
  }

  #advance(): void {
    this.#entries[0]?.promote();
    // An error here is met again, and reported, when its candidate reaches the head.
    this.#restack(++this.#generation).catch(ignoring("staging queued candidates"));
  }

  async #restack(generation: number): Promise<void> {
    let parent = this.#tip();
    const ahead: Candidate[] = [];
    for (const entry of this.#entries.slice(0, this.#depth)) {
      const staged = await this.#stage(entry, parent, [...ahead]);
      if (generation !== this.#generation) return;
      if ("refusal" in staged) continue;
      parent = staged.commit;
      ahead.push(entry.candidate);
    }
  }

  #stage(entry: QueueEntry, parent: string, ahead: Candidate[]): Promise<StagedCommit | Refused> {
    if (entry.stack?.parent === parent) return entry.stack.staged;
    entry.stack?.speculation.abort();
    const speculation = sharedAbortController();
    const staged = this.#verifier
      .stage(entry.candidate, parent, speculation.signal)
      .then((result) => {
        if (!("refusal" in result)) this.#verifier.prefetch(result, ahead, speculation.signal);
        return result;
      });
    entry.stack = { parent, staged, speculation };
    return staged;
  }
}
