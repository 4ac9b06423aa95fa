// The one door through which `watch`, the dashboard and reports read runs and act on them.
import { statSync } from "node:fs";
import { stepNamed } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { type Repository, withRepository } from "../git/repository.ts";
import { attemptsOf, diffOf } from "../queries/attempt.ts";
import { type Waiting, waitingIn } from "../queries/inbox.ts";
import { JournalCache } from "../queries/journal-cache.ts";
import { diffAwaiting } from "../queries/review.ts";
import { type RunDetail, type RunSummary, runDetail, runSummary } from "../queries/run.ts";
import { type Excerpt, headOf, type StepDetail, stepDetail, tailOf } from "../queries/step.ts";
import type { Attempt } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import { approveExactly } from "../rules/steering/approvals.ts";
import {
  answer,
  cancel,
  cancelAll,
  type Decision,
  reject,
  retry,
  skip,
  tell,
  tellAll,
} from "../rules/steering/decisions.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { writeNotes } from "../verify/notes.ts";
import { steer } from "./steer.ts";

const EXCERPT_BYTES = 256 * 1024;

export type Steering =
  | { act: "answer"; step: string; question: string; text: string }
  | { act: "approve"; key: string }
  | { act: "reject"; step: string; text: string }
  | { act: "tell"; step?: string; text: string }
  | { act: "retry" | "skip"; step: string }
  | { act: "cancel"; step?: string };

/** Every method throws a `UserError` for a run, step or attempt that is not there. */
export class RunService {
  readonly #store: Store;
  readonly #catalog: JournalCache;
  /** The catalog gives the same status for as long as a run has not changed. */
  readonly #settled = new WeakMap<RunStatus, { summary: RunSummary; waiting: Waiting[] }>();

  constructor(store: Store, catalog = new JournalCache(store)) {
    this.#store = store;
    this.#catalog = catalog;
  }

  /** Calls `listener` after each change to the store, deals included, until stopped. An agent's output is no change. */
  watch(listener: () => void): () => void {
    return this.#catalog.watch(listener);
  }

  /** The latest to start first. */
  runs(): RunSummary[] {
    return this.#overview().map(({ summary }) => summary);
  }

  /** Of every run that a fresh one has not replaced. */
  waiting(): Waiting[] {
    const replaced = this.#store.replacedRuns();
    return this.#overview().flatMap(({ summary, waiting }) =>
      replaced.has(summary.run) ? [] : waiting,
    );
  }

  run(id: string): RunDetail {
    const journal = this.#journal(id);
    const status = this.#catalog.status(journal);
    return runDetail(journal.state, status);
  }

  step(run: string, id: string): StepDetail {
    const journal = this.#journal(run);
    const { steps } = this.#catalog.status(journal);
    const step = stepNamed(journal, id);
    return stepDetail(journal.state, step, steps.find((one) => one.id === step.id) as StepDetail);
  }

  /** The end of an attempt's prompt or output. */
  log(
    run: string,
    step: string,
    attempt: number,
    name: "prompt.md" | "output.log",
    maxBytes = EXCERPT_BYTES,
  ): Excerpt {
    return tailOf(
      this.#store.home.attemptFile(run, this.#attempt(run, step, attempt).serial, name),
      maxBytes,
    );
  }

  /** Differs whenever an attempt's output has grown. It is cheap enough to ask often. */
  outputStamp(run: string, step: string, attempt: number): string {
    const file = this.#store.home.attemptFile(
      run,
      this.#attempt(run, step, attempt).serial,
      "output.log",
    );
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

  /** The test edit that waits under `key`. */
  async testEdit(run: string, key: string): Promise<Excerpt> {
    const { state } = this.#journal(run);
    return headOf(
      await this.#inRepository(run, (repository) => diffAwaiting(repository, state, key)),
      EXCERPT_BYTES,
    );
  }

  /** Does what the command of the same name does, and returns what to tell the person. */
  async steer(run: string, steering: Steering): Promise<string> {
    const journal = this.#journal(run);
    const says = await steer(this.#store, journal, () => decisionFor(journal, steering));
    if (steering.act === "approve")
      await this.#inRepository(run, (repository) => writeNotes(repository, journal.state));
    const { canceled, ending, options: terms, root } = journal.state;
    const isStopped = !journal.isLive() && !canceled && !ending;
    return isStopped && terms
      ? `${says}\nThe run is not up. To carry on, in ${root}: ${terms.command}`
      : says;
  }

  #overview() {
    return this.#catalog.statuses().map((status) => {
      const known = this.#settled.get(status);
      if (known) return known;
      const { state } = this.#journal(status.run);
      const entry = { summary: runSummary(state, status), waiting: waitingIn(state) };
      this.#settled.set(status, entry);
      return entry;
    });
  }

  #journal(id: string): Journal {
    const journal = this.#catalog.journal(id);
    if (!journal) throw new UserError("There is no such run.");
    return journal;
  }

  #attempt(run: string, step: string, number: number): Attempt {
    return attemptsOf(this.#journal(run), step, number)[0] as Attempt;
  }

  async #inRepository<T>(run: string, read: (repository: Repository) => Promise<T>): Promise<T> {
    const { root } = this.#journal(run).state;
    if (!statSync(root, { throwIfNoEntry: false }))
      throw new UserError(`The checkout ${root} is no longer there.`);
    return withRepository(root, process.env, read);
  }
}

function decisionFor(journal: Journal, steering: Steering): Decision {
  const { state } = journal;
  if (steering.act === "approve") return approveExactly(state, steering.key);
  if (steering.step === undefined)
    return steering.act === "tell" ? tellAll(steering.text) : cancelAll(state);
  const step = stepNamed(journal, steering.step);
  if (steering.act === "answer") return answer(state, step, steering.text, steering.question);
  if (steering.act === "tell" || steering.act === "reject")
    return { tell, reject }[steering.act](state, step, steering.text);
  return { cancel, retry, skip }[steering.act](state, step);
}
