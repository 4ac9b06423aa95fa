import type { AttemptRunner } from "../agents/attempt-runner.ts";
import type { Step } from "../plan/plan.ts";
import { sharedAbortController } from "../process/abort.ts";
import type { AgentFailure, Usage } from "../rules/claims.ts";
import { type Attempt, isOpen } from "../rules/state.ts";
import type { Context } from "./context.ts";
import { propose } from "./propose.ts";
import { secondOpinion } from "./second-opinion.ts";
import { candidateOf, submit } from "./submit.ts";

export interface TaskListener {
  /** An agent has ended; `excuse` is its failure if that was not the step's fault. */
  returned(agent: string, usage: Usage, excuse: AgentFailure | null): void;
  /** A slot has come free, or a task has ended. */
  changed(): void;
  /** The run cannot go on. */
  broke(error: unknown): void;
}

/** The attempts that this process is carrying out: at most one a step. */
export class Tasks {
  readonly #context: Context;
  readonly #listener: TaskListener;
  readonly #running = new Map<string, { attempt: Attempt; controller: AbortController }>();
  #agents = 0;

  constructor(context: Context, listener: TaskListener) {
    this.#context = context;
    this.#listener = listener;
  }

  get size(): number {
    return this.#running.size;
  }

  /** How many job slots are taken. */
  get agents(): number {
    return this.#agents;
  }

  has(step: string): boolean {
    return this.#running.has(step);
  }

  /** Carries an open attempt on from wherever it stands. One with a stored candidate needs no agent. */
  start(step: Step, attempt: Attempt, runner = this.#context.runner): void {
    const controller = sharedAbortController();
    this.#running.set(step.id, { attempt, controller });
    this.#carryOut(step, attempt, runner, controller.signal)
      .catch((error) => controller.signal.aborted || this.#listener.broke(error))
      .finally(() => {
        controller.abort();
        this.#running.delete(step.id);
        this.#listener.changed();
      });
  }

  /** Stops the work that can no longer land. */
  abortClosed(): void {
    for (const { attempt, controller } of this.#running.values()) {
      if (!isOpen(this.#context.lease.state, attempt)) controller.abort();
    }
  }

  abortAll(): void {
    for (const { controller } of this.#running.values()) controller.abort();
  }

  async #carryOut(
    step: Step,
    attempt: Attempt,
    runner: AttemptRunner,
    signal: AbortSignal,
  ): Promise<void> {
    const context = this.#context;
    const baseline = Promise.all(
      step.checks.map((check) => context.checks.expectFailure(attempt.base, check, signal)),
    );
    baseline.catch(() => {}); // It is awaited only if the attempt gets that far.

    const stands = () => attempt.proposed && isOpen(context.lease.state, attempt);
    const { reviewer } = context.settings;
    const slots = attempt.proposed && (attempt.reviewed || !reviewer) ? 0 : 1;
    this.#agents += slots;
    try {
      if (!attempt.proposed) {
        const ending = await propose({ ...context, runner }, step, attempt, signal);
        if (ending) this.#listener.returned(attempt.agent, attempt.usage, ending.excuse);
      }
      if (reviewer && stands() && !attempt.reviewed) {
        const excuse = await secondOpinion(context, reviewer, step, attempt, signal);
        this.#listener.returned(reviewer, attempt.reviewUsage, excuse);
      }
    } finally {
      this.#agents -= slots;
      this.#listener.changed();
    }
    if (stands() && (attempt.reviewed || !reviewer))
      await submit(context, candidateOf(context, step, attempt, baseline), attempt, signal);
  }
}
