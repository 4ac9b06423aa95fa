import type { Step } from "../plan/plan.ts";
import { whatWaits } from "../rules/conclusion.ts";
import type { Ending, Fact } from "../rules/facts.ts";
import { Schedule } from "../rules/schedule.ts";
import { type Attempt, recordOf } from "../rules/state.ts";
import { stepState } from "../rules/step-state.ts";
import type { Bell } from "./bell.ts";
import type { Context } from "./context.ts";
import { sweep } from "./sweep.ts";
import { Tasks } from "./tasks.ts";

/** Past this many candidates for each slot, more agents would only make work that conflicts while it queues. */
const BACKLOG_PER_JOB = 8;

/** Facts that can change which steps may run in ways that `Schedule.landed` does not follow. */
const RESHAPING = /^(step\.(?!gated)|plan\.|branch\.|run\.told|review\.approved)/;

/** The run's loop. It sleeps until something happens, reads the facts, and starts whatever they allow. */
export class Dispatcher {
  readonly #context: Context;
  readonly #bell: Bell;
  readonly #interrupt: AbortSignal;
  readonly #tasks: Tasks;
  #schedule: Schedule | null = null;
  /** Stored candidates that wait to be verified: after a crash, or once a person has approved them. */
  #unverified: Attempt[] = [];
  #sweeping: AbortController | null = null;
  /** What the sweep found, for as long as nothing has changed since. */
  #swept: { obstacle: Ending | null } | null = null;
  /** Why no more attempts start, though those under way may finish. */
  #halt: Ending | null = null;
  #fault: { error: unknown } | null = null;

  constructor(context: Context, bell: Bell, interrupt: AbortSignal) {
    this.#context = context;
    this.#bell = bell;
    this.#interrupt = interrupt;
    this.#tasks = new Tasks(context, {
      returned: (_, excuse) => {
        if (excuse) this.#halt ??= { state: "input-required", reason: excuse.message };
      },
      changed: bell.ring,
      broke: (error) => this.#break(error),
    });
    context.lease.journal.subscribe((fact) => this.#notice(fact));
    interrupt.addEventListener("abort", bell.ring);
  }

  /** Resolves when nothing more can move, with whatever stands in the way that no step's state shows. */
  async runUntilIdle(): Promise<Ending | null> {
    const { lease, settings } = this.#context;
    for (;;) {
      try {
        this.#turn();
      } catch (error) {
        this.#break(error);
      }
      if (this.#tasks.size === 0 && !this.#sweeping) {
        if (this.#fault) throw this.#fault.error;
        if (this.#interrupt.aborted) return { state: "interrupted", reason: "The run was interrupted." };
        if (this.#halt || lease.state.canceled) return this.#halt;
        if (!this.#bell.rung && !(settings.wait && whatWaits(lease.state))) return this.#swept?.obstacle ?? null;
      }
      await this.#bell.wait();
    }
  }

  #turn(): void {
    const { lease, planSource } = this.#context;
    if (this.#fault) return;
    lease.journal.refresh();
    if (this.#interrupt.aborted || lease.state.canceled) {
      this.#abortAll();
      return;
    }
    planSource.adoptEdits(lease);
    this.#tasks.abortClosed();

    const { unblocked, gated } = this.#schedule ?? this.#reschedule();
    this.#unverified = this.#unverified.filter((attempt) => !this.#verify(attempt));
    for (const step of gated) this.#gate(step);
    for (const step of unblocked) {
      if (!this.#hasRoom()) break;
      if (this.#mayStart(step)) this.#start(step);
    }
    if (unblocked.size === 0 && this.#tasks.size === 0 && !this.#swept && !this.#sweeping) this.#sweep();
  }

  #notice(fact: Fact): void {
    if (fact.type === "attempt.landed") this.#schedule?.landed(fact.step);
    if (RESHAPING.test(fact.type)) {
      this.#schedule = null;
      this.#swept = null;
      this.#sweeping?.abort();
    }
    this.#bell.ring();
  }

  #reschedule(): Schedule {
    const { state } = this.#context.lease;
    this.#unverified = [...state.records.values()].flatMap(({ open }) => (open?.proposed ? open : []));
    this.#schedule = new Schedule(state);
    return this.#schedule;
  }

  /** Returns false if it must be tried again, because the step's last task has not ended yet. */
  #verify(attempt: Attempt): boolean {
    const step = this.#context.lease.journal.step(attempt.step);
    if (!step || attempt.end) return true;
    if (this.#tasks.has(step.id)) return false;
    this.#tasks.start(step, attempt);
    return true;
  }

  #gate(step: Step): void {
    const { lease } = this.#context;
    const due = () => this.#isPending(step) && !this.#isApproved(step);
    if (due()) lease.write(() => (due() ? [{ type: "step.gated", step: step.id }] : []));
  }

  #hasRoom(): boolean {
    const { settings, queue } = this.#context;
    return !this.#halt && this.#tasks.agents < settings.jobs && queue.length < settings.jobs * BACKLOG_PER_JOB;
  }

  #mayStart(step: Step): boolean {
    return this.#isPending(step) && this.#isApproved(step) && !this.#tasks.has(step.id);
  }

  #isPending(step: Step): boolean {
    return stepState(step, recordOf(this.#context.lease.state, step.id)) === "pending";
  }

  #isApproved(step: Step): boolean {
    return !step.needsApproval || recordOf(this.#context.lease.state, step.id).approved === step.fingerprint;
  }

  /** The claim. It is made only on the very facts that chose the step; newer ones ring the bell for another turn. */
  #start(step: Step): void {
    const { lease, roster } = this.#context;
    const { seq } = lease.journal;
    const record = recordOf(lease.state, step.id);
    const attempt = record.attempts.length + 1;
    const agent = roster.nameFor(step);
    const claimed = lease.write(({ tip, canceled }) =>
      lease.journal.seq === seq && this.#schedule && !canceled
        ? [{ type: "attempt.started", step: step.id, attempt, agent, base: tip }]
        : [],
    );
    if (claimed && record.open) this.#tasks.start(step, record.open);
  }

  #sweep(): void {
    const sweeping = new AbortController();
    this.#sweeping = sweeping;
    sweep(this.#context, sweeping.signal)
      .then((obstacle) => {
        if (!sweeping.signal.aborted) this.#swept = { obstacle };
      })
      .catch((error) => sweeping.signal.aborted || this.#break(error))
      .finally(() => {
        sweeping.abort();
        this.#sweeping = null;
        this.#bell.ring();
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
