import { sharedAbortController } from "../process/abort.ts";
import type { Notifier } from "../process/notifier.ts";
import { whatWaits } from "../rules/conclusion.ts";
import type { Ending, Fact } from "../rules/facts.ts";
import { Schedule } from "../rules/schedule.ts";
import type { Context } from "./context.ts";
import { type Delays, Starter } from "./starter.ts";
import { sweep } from "./sweep.ts";
import { Tasks } from "./tasks.ts";

/** Facts that can change which steps may run, or what the sweep would find, in ways that a landing does not. */
const RESHAPING = /^(step\.(?!gated)|plan\.|branch\.|run\.told|review\.approved)/;

/** A wake can be lost, and a limit lifts by the wall clock, which timers fall behind while the machine sleeps. */
const LONGEST_NAP_MS = 60_000;

const NO_DELAYS: Delays = { retryAt: null, obstacle: null };

/** After these, a commit that failed a check may be asked again, and someone may have mended an outside cause. */
function isAnotherTry(fact: Fact): boolean {
  if (fact.type === "attempt.returned") return fact.attempt > 1 || fact.work === null;
  return (
    fact.type === "step.excused" || fact.type === "step.skipped" || fact.type === "review.approved"
  );
}

/** The run's loop. It sleeps until something happens, reads the facts, and starts whatever they allow. */
export class Dispatcher {
  readonly #context: Context;
  readonly #bell: Notifier;
  readonly #interrupt: AbortSignal;
  readonly #tasks: Tasks;
  readonly #starter: Starter;
  #schedule: Schedule | null = null;
  #sweeping: AbortController | null = null;
  /** What the sweep found, for as long as nothing has changed since. */
  #swept: { obstacle: Ending | null } | null = null;
  #fault: { error: unknown } | null = null;

  constructor(context: Context, bell: Notifier, interrupt: AbortSignal) {
    this.#context = context;
    this.#bell = bell;
    this.#interrupt = interrupt;
    this.#tasks = new Tasks(context, {
      returned: (...ending) => this.#starter.observe(...ending),
      changed: bell.notify,
      broke: (error) => this.#break(error),
    });
    this.#starter = new Starter(context, this.#tasks);
    context.lease.journal.subscribe((fact) => this.#notice(fact));
    interrupt.addEventListener("abort", bell.notify);
  }

  /** Resolves when nothing more can move, with whatever stands in the way that no step's state shows. */
  async runUntilIdle(): Promise<Ending | null> {
    const { lease, settings } = this.#context;
    for (;;) {
      const { retryAt, obstacle } = this.#tryTurn();
      if (this.#tasks.size === 0 && !this.#sweeping) {
        if (this.#fault) throw this.#fault.error;
        if (this.#interrupt.aborted)
          return { state: "interrupted", reason: "The run was interrupted." };
        if (lease.state.canceled) return null;
        if (!this.#bell.pending && retryAt === null) {
          if (obstacle) return { state: "input-required", reason: obstacle };
          if (!(settings.wait && whatWaits(lease.state))) return this.#swept?.obstacle ?? null;
        }
      }
      await this.#bell.wait(Math.min((retryAt ?? Infinity) - Date.now(), LONGEST_NAP_MS));
    }
  }

  #tryTurn(): Delays {
    try {
      return this.#fault ? NO_DELAYS : this.#turn();
    } catch (error) {
      this.#break(error);
      return NO_DELAYS;
    }
  }

  #turn(): Delays {
    const { lease, planSource } = this.#context;
    planSource.adoptEdits(lease);
    lease.journal.refresh();
    if (this.#interrupt.aborted || lease.state.canceled) {
      this.#abortAll();
      return NO_DELAYS;
    }
    this.#tasks.abortClosed();

    this.#schedule ??= new Schedule(lease.state);
    if (this.#schedule.unblocked.size > 0) return this.#starter.startAll(this.#schedule);
    if (this.#tasks.size === 0 && !this.#swept && !this.#sweeping) this.#sweep();
    return NO_DELAYS;
  }

  #notice(fact: Fact): void {
    if (fact.type === "attempt.landed") this.#schedule?.landed(fact.step);
    if (isAnotherTry(fact)) this.#context.checks.forgetFailures();
    if (RESHAPING.test(fact.type)) {
      this.#schedule = null;
      this.#swept = null;
      this.#sweeping?.abort();
    }
    this.#bell.notify();
  }

  #sweep(): void {
    const sweeping = sharedAbortController();
    this.#sweeping = sweeping;
    sweep(this.#context, sweeping.signal)
      .then((obstacle) => {
        if (!sweeping.signal.aborted) this.#swept = { obstacle };
      })
      .catch((error) => sweeping.signal.aborted || this.#break(error))
      .finally(() => {
        sweeping.abort();
        this.#sweeping = null;
        this.#bell.notify();
      });
  }

  #break(error: unknown): void {
    this.#fault ??= { error };
    this.#abortAll();
  }

  #abortAll(): void {
    this.#tasks.abortAll();
    this.#sweeping?.abort();
  }
}
