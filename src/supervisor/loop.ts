// The run's loop: read the facts, ask `nextAction` what to do, do it, and ask again.

import { type AttemptRunner, WorkStranded } from "../agents/attempt-runner.ts";
import { retryingGit } from "../git/retry.ts";
import { sharedAbortController } from "../process/abort.ts";
import type { Notifier } from "../process/notifier.ts";
import type { Ending, Fact } from "../rules/facts.ts";
import { isMoreComing, mayHoldCandidates } from "../rules/holding.ts";
import { type Action, nextAction, type Situation } from "../rules/next-action.ts";
import { outdatesSchedule, Schedule } from "../rules/schedule.ts";
import { type Attempt, isOpen, type Landing, needsReview, recordOf } from "../rules/state.ts";
import { type ActiveRun, chooseAgent } from "./active-run.ts";
import { BranchHold } from "./branch-hold.ts";
import { reviewBranch } from "./branch-review/review.ts";
import { LOCK_POLL_MS } from "./lease.ts";
import { runAttempt } from "./step/attempt.ts";
import { proveLanding } from "./step/prove.ts";
import { sweep } from "./sweep.ts";

/**
 * The longest that the loop sleeps. A wake-up can be lost, and timers fall behind the clock while
 * the machine sleeps.
 */
const LONGEST_WAIT_MS = 60_000;
/** Nothing wakes the loop when a person switches away from the branch, so it has to look. */
const CHECKOUT_POLL_MS = 250;

/** An attempt that this process is working on. */
interface Task {
  attempt: Attempt;
  controller: AbortController;
}

export class RunLoop {
  readonly #run: ActiveRun;
  readonly #notifier: Notifier;
  readonly #interrupt: AbortSignal;
  /** The attempts that this process is working on, by step id. A step has at most one. */
  readonly #tasks = new Map<string, Task>();
  /** The steps whose task holds one of the `--jobs` slots. */
  readonly #slotHolders = new Set<string>();
  /** Why each attempt's finished work cannot be had, by its serial. The next start tries again. */
  readonly #stranded = new Map<number, string>();
  readonly #hold: BranchHold;
  #schedule: Schedule | null = null;
  #sweeping: AbortController | null = null;
  #proving: AbortController | null = null;
  /** What the last sweep, and the review that follows it, found, until a fact outdates that. */
  #swept: { obstacle: Ending | null } | null = null;
  /** The first unexpected error. It is thrown once all work has stopped. */
  #failure: { error: unknown } | null = null;

  constructor(run: ActiveRun, notifier: Notifier, interrupt: AbortSignal) {
    this.#run = run;
    this.#notifier = notifier;
    this.#interrupt = interrupt;
    this.#hold = new BranchHold(run.lease, run.branch);
    run.lease.journal.subscribe((fact) => this.#onFact(fact));
    interrupt.addEventListener("abort", notifier.notify);
  }

  /** Resolves when nothing more can be done, with the `obstacle` of the `end` action. */
  async runUntilIdle(): Promise<Ending | null> {
    for (;;) {
      try {
        if (!this.#failure) this.#catchUp();
        const action = nextAction(this.#situation());
        if (action.type === "end") {
          if (this.#failure) break;
          this.#hold.end();
          return action.obstacle;
        }
        await this.#perform(action);
      } catch (error) {
        this.#failure ??= { error };
      }
    }
    throw this.#failure.error;
  }

  /** Takes in edits to the plan and people's decisions, and aborts work that can no longer land. */
  #catchUp(): void {
    const { lease, planFile } = this.#run;
    planFile.adoptEdits(lease);
    lease.journal.refresh();
    for (const { attempt, controller } of this.#tasks.values()) {
      if (!isOpen(lease.state, attempt)) controller.abort();
    }
    this.#hold.update(this.#tasks);
  }

  #situation(): Situation {
    const { lease, settings, agents, runner, queue, scope } = this.#run;
    const { state } = lease;
    this.#schedule ??= new Schedule(state, scope);
    return {
      state,
      schedule: this.#schedule,
      scope,
      settings,
      agents: {
        eligibleFor: (step) => agents.eligibleFor(step, state),
        choose: (names, step) => chooseAgent(this.#run, names, step),
        canFanOut: (name) =>
          settings.fanout === "native" &&
          Boolean(runner.together && agents.named(name).capabilities.subagents),
      },
      running: this.#tasks,
      stranded: this.#stranded,
      slotsTaken: this.#slotHolders.size,
      queued: queue.length,
      branchUse: this.#hold.use,
      sweep: this.#sweeping ? "running" : (this.#swept ?? "not-started"),
      proving: this.#proving !== null,
      interrupted: this.#interrupt.aborted || this.#failure !== null,
    };
  }

  #perform(action: Exclude<Action, { type: "end" }>): unknown {
    switch (action.type) {
      case "start":
        if (this.#run.lease.journal.isLocked()) return this.#notifier.wait(LOCK_POLL_MS);
        return this.#start(action);
      case "resume":
        return this.#startTask(action.attempt, this.#run.runner);
      case "request-approval":
        return this.#record(action.steps.map(({ id }) => ({ type: "step.gated", step: id })));
      case "prove":
        return this.#prove(action.landing);
      case "sweep":
        return this.#sweep();
      case "abort":
        for (const { controller } of this.#tasks.values()) controller.abort();
        this.#sweeping?.abort();
        this.#proving?.abort();
        return this.#notifier.wait(LONGEST_WAIT_MS);
      case "wait": {
        const { queue } = this.#run;
        const [situation, queued] = [this.#situation(), queue.steps];
        queue.allowWaiting(mayHoldCandidates(situation, queued));
        queue.expectMore(isMoreComing(situation, queued));
        const longest = this.#hold.use === "checked-out" ? CHECKOUT_POLL_MS : LONGEST_WAIT_MS;
        return this.#notifier.wait(Math.min(action.until - Date.now(), longest));
      }
    }
  }

  #start({ steps, agent }: Action & { type: "start" }): void {
    const { lease, runner, policy } = this.#run;
    const fannedOut = steps.length > 1;
    const facts = steps.map(
      ({ id }): Fact => ({
        type: "attempt.started",
        step: id,
        attempt: recordOf(lease.state, id).attempts.length + 1,
        agent,
        base: lease.state.tip,
        ...(fannedOut && { fannedOut }),
      }),
    );
    if (!this.#record(facts, () => policy?.admit(agent, lease.state) ?? true)) return;
    const shared = fannedOut ? runner.together?.(steps.length) : undefined;
    for (const step of steps) {
      const { open } = recordOf(lease.state, step.id);
      if (open) this.#startTask(open, shared ?? runner);
    }
  }

  /** Stores `facts` unless another process has written since the decision, which is then redone. */
  #record(facts: Fact[], isAllowed = () => true): boolean {
    const { lease } = this.#run;
    const { seq } = lease.journal;
    const decide = () => (lease.journal.seq === seq && isAllowed() ? facts : []);
    return lease.journal.unflushed(() => lease.write(decide));
  }

  #startTask(attempt: Attempt, runner: AttemptRunner): void {
    const controller = sharedAbortController();
    const releaseSlot = () => {
      this.#slotHolders.delete(attempt.step);
      this.#notifier.notify();
    };
    this.#tasks.set(attempt.step, { attempt, controller });
    const needsAgent = !attempt.proposed || (this.#run.settings.reviewer && needsReview(attempt));
    if (needsAgent) this.#slotHolders.add(attempt.step);
    const work = runAttempt(
      { ...this.#run, runner },
      attempt,
      controller.signal,
      releaseSlot,
    ).catch((error) => {
      if (!(error instanceof WorkStranded)) throw error;
      this.#stranded.set(attempt.serial, error.message);
      this.#run.availability.halt(error.message);
    });
    this.#inBackground(work, controller, () => {
      this.#tasks.delete(attempt.step);
      releaseSlot();
    });
  }

  #prove(landing: Landing): void {
    const controller = sharedAbortController();
    this.#proving = controller;
    const { signal } = controller;
    const work = retryingGit(this.#run.repository, signal, () =>
      proveLanding(this.#run, landing, signal),
    );
    this.#inBackground(work, controller, () => {
      this.#proving = null;
    });
  }

  #sweep(): void {
    const controller = sharedAbortController();
    this.#sweeping = controller;
    const { signal } = controller;
    const work = retryingGit(this.#run.repository, signal, () => sweep(this.#run, signal))
      .then((obstacle) => obstacle ?? (signal.aborted ? null : reviewBranch(this.#run, signal)))
      .then((obstacle) => {
        if (!signal.aborted) this.#swept = { obstacle };
      });
    this.#inBackground(work, controller, () => {
      this.#sweeping = null;
    });
  }

  /** An error from work that was aborted is expected. Any other error stops the run. */
  #inBackground(work: Promise<void>, controller: AbortController, onEnd: () => void): void {
    work
      .catch((error) => {
        if (!controller.signal.aborted) this.#failure ??= { error };
      })
      .finally(() => {
        controller.abort(); // Ends any check that was started for it and is still running.
        onEnd();
        this.#notifier.notify();
      });
  }

  #onFact(fact: Fact): void {
    if (fact.type === "attempt.landed") this.#schedule?.landed(fact.step);
    if (mayRecheckOldCommit(fact)) this.#run.verifier.tools.checks.forgetFailures();
    if (outdatesSchedule(fact)) {
      this.#schedule = null;
      this.#swept = null;
      this.#sweeping?.abort();
    }
    this.#notifier.notify();
  }
}

/**
 * Whether a commit that failed a check may now be checked again. The cached failure must not
 * answer, because its cause may have been outside the commit, such as a service that was down.
 */
function mayRecheckOldCommit(fact: Fact): boolean {
  if (fact.type === "attempt.returned") return fact.attempt > 1 || fact.work === null;
  return ["step.excused", "step.submitted", "step.skipped", "review.approved"].includes(fact.type);
}
