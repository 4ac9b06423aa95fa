// Reads and steers runs by id, for the front ends that stay up: `watch` and the dashboard.

import { statSync } from "node:fs";
import { withCheckout } from "../context/command-context.ts";
import { stepNamed } from "../context/select-run.ts";
import type { Resumption } from "../context/suggested-commands.ts";
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { attemptsOf, diffOf } from "../queries/attempt.ts";
import { JournalCache } from "../queries/journal-cache.ts";
import type { Needs } from "../queries/needs.ts";
import { diffAwaiting } from "../queries/review.ts";
import { type RunDetail, runDetail } from "../queries/run.ts";
import { type RunInList, RunList } from "../queries/run-list.ts";
import { type Excerpt, headOf, type StepInRun, stepInRun, tailOf } from "../queries/step.ts";
import type { Attempt } from "../rules/state.ts";
import { runVersion } from "../rules/version.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { type Steering, steer } from "./steer.ts";

const EXCERPT_BYTES = 256 * 1024;

interface Steered {
  /** What to tell the person. */
  says: string;
  /** Present if the run is not up. Each front end offers its own way to resume it. */
  resume?: Resumption & { run: string; version: string };
}

/** Every method throws a `UserError` for a run, step or attempt that is not there. */
export class RunService {
  readonly #store: Store;
  readonly #journalCache: JournalCache;
  readonly #list: RunList;

  constructor(store: Store, journalCache = new JournalCache(store)) {
    this.#store = store;
    this.#journalCache = journalCache;
    this.#list = new RunList(store, journalCache);
  }

  /**
   * Calls `listener` after each change to the store, but not for new agent output. Returns a
   * function that stops watching.
   */
  watch(listener: () => void): () => void {
    return this.#journalCache.watch(listener);
  }

  /** The `limit` runs that were started last, or else all, the latest first. */
  runs(limit?: number): RunInList[] {
    return this.#list.runs(limit);
  }

  runCount(): number {
    return this.#store.allRuns().length;
  }

  /** What all runs need from a person. */
  needs(): Needs {
    return this.#list.needs();
  }

  run(id: string): RunDetail {
    const journal = this.#journal(id);
    const status = this.#journalCache.status(journal);
    return runDetail(journal.state, status, this.#list.projectAt(journal.state.root));
  }

  step(run: string, id: string): StepInRun {
    const journal = this.#journal(run);
    const status = this.#journalCache.status(journal);
    const project = this.#list.projectAt(journal.state.root);
    return stepInRun(journal.state, stepNamed(journal, id), status, project);
  }

  /** The end of an attempt's prompt or output. */
  log(
    run: string,
    step: string,
    attempt: number,
    name: "prompt.md" | "output.log",
    maxBytes = EXCERPT_BYTES,
  ): Excerpt {
    return tailOf(this.logFile(run, step, attempt, name), maxBytes);
  }

  /** The path of an attempt's prompt or output, for queries/log.ts. The file may not exist. */
  logFile(run: string, step: string, attempt: number, name: "prompt.md" | "output.log"): string {
    return this.#store.home.attemptFile(run, this.#attempt(run, step, attempt).serial, name);
  }

  /** A value that changes whenever an attempt's output grows. It is cheap enough to poll. */
  outputStamp(run: string, step: string, attempt: number): string {
    const file = this.logFile(run, step, attempt, "output.log");
    const stats = statSync(file, { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.mtimeMs}`;
  }

  async diff(run: string, step: string, attempt: number): Promise<Excerpt> {
    const subject = this.#attempt(run, step, attempt);
    return headOf(
      await this.#inRepository(run, (repository) => diffOf(repository, subject)),
      EXCERPT_BYTES,
    );
  }

  /** The diff of the review that waits under `key`: the `full` one, or the lines that matter. */
  async reviewDiff(run: string, key: string, { full }: { full: boolean }): Promise<Excerpt> {
    const { state } = this.#journal(run);
    return headOf(
      await this.#inRepository(run, (repository) => diffAwaiting(repository, state, key, full)),
      EXCERPT_BYTES,
    );
  }

  /** Does what the command of the same name does. */
  async steer(run: string, steering: Steering): Promise<Steered> {
    const journal = this.#journal(run);
    const { says, carryOn } = await steer({ store: this.#store }, journal, steering);
    if (!carryOn) return { says };
    const resume = { ...carryOn, run, version: runVersion(journal.state) };
    return {
      says: `${says}\nThe run is not up, so nothing more happens until it is resumed.`,
      resume,
    };
  }

  #journal(id: string): Journal {
    const journal = this.#journalCache.journal(id);
    if (!journal) throw new UserError("There is no such run.");
    return journal;
  }

  #attempt(run: string, step: string, number: number): Attempt {
    return attemptsOf(this.#journal(run), step, number)[0] as Attempt;
  }

  async #inRepository<T>(run: string, read: (repository: Repository) => Promise<T>): Promise<T> {
    return withCheckout(this.#journal(run).state.root, read);
  }
}
