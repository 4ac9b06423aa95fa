import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../errors.ts";
import { awakeNow } from "../process/stopwatch.ts";
import { type AttemptFact, type Fact, QUOTING_KEYS } from "../rules/facts.ts";
import { type Attempt, isOpen, type RunState } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import { Secrets } from "../text/secrets.ts";

export const LOCK_POLL_MS = 250;
/** A smaller difference between the two clocks is not worth a fact. */
const LEAST_JUMP_MS = 1000;

const clockOffset = () => Math.round(Date.now() - awakeNow());

/**
 * The right to write a run's facts as its supervisor. Each write checks, in its own transaction,
 * that no newer supervisor has taken over.
 */
export class Lease {
  readonly journal: Journal;
  /** The secrets to mask in every fact and log that is stored for the run. */
  secrets = new Secrets({});
  readonly #epoch: number;
  #clockOffset = clockOffset();

  /** Call this only in the process that has just written `run.started`. */
  constructor(journal: Journal) {
    this.journal = journal;
    this.#epoch = journal.state.epoch;
  }

  get state(): RunState {
    return this.journal.state;
  }

  write(decide: (state: RunState) => Fact[]): boolean {
    return this.journal.write((state) => {
      if (state.epoch !== this.#epoch)
        throw new UserError("Another process has taken over this run.");
      const facts = this.secrets.mask(decide(state), QUOTING_KEYS);
      const jump = facts.length > 0 ? this.#unrecordedJump() : 0;
      this.#clockOffset += jump;
      return jump === 0 ? facts : [{ type: "clock.jumped", ms: jump }, ...facts];
    });
  }

  /** How long the run has been up, over all its starts, without the time for which it was suspended. */
  elapsedMs(): number {
    const { spend, updatedAt } = this.state;
    return spend.ms + Math.max(0, Date.now() - this.#unrecordedJump() - updatedAt);
  }

  #unrecordedJump(): number {
    const jump = clockOffset() - this.#clockOffset;
    return Math.abs(jump) < LEAST_JUMP_MS ? 0 : jump;
  }

  /**
   * Waits while another process holds the store's lock, or until `signal` aborts. A write would block
   * the whole process instead, and soon give up.
   */
  async untilUnlocked(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.journal.isLocked()) await sleep(LOCK_POLL_MS);
  }

  record(...facts: Fact[]): void {
    this.write(() => facts);
  }

  /**
   * Writes only if nothing, such as a correction or a cancel, has closed `attempt`. Returns whether
   * it did.
   */
  writeWhileOpen(attempt: Attempt, decide: (state: RunState) => Fact[]): boolean {
    return this.write((state) => (isOpen(state, attempt) ? decide(state) : []));
  }

  note(text: string): void {
    this.record({ type: "run.noted", text, warning: false });
  }

  /** Records a warning, which the closing summary repeats. */
  warn(text: string): void {
    if (!this.state.warnings.includes(this.secrets.mask(text)))
      this.record({ type: "run.noted", text, warning: true });
  }
}

export function attemptKey({ step, number }: Attempt): Pick<AttemptFact, "step" | "attempt"> {
  return { step, attempt: number };
}
