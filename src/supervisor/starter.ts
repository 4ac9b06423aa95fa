import type { Step } from "../plan/plan.ts";
import { Availability, unenforceableCaps } from "../rules/availability.ts";
import type { AgentFailure, Usage } from "../rules/claims.ts";
import { mustDifferFrom } from "../rules/eligibility.ts";
import type { Fact } from "../rules/facts.ts";
import type { Schedule } from "../rules/schedule.ts";
import { type Attempt, isOpen, recordOf, runningAttempts } from "../rules/state.ts";
import { stepState } from "../rules/step-state.ts";
import type { Context } from "./context.ts";
import type { Tasks } from "./tasks.ts";

/**
 * How many candidates may queue behind those being verified. A landing owes the checks of all that landed since its
 * base, so with no bound a wide group would cost the square of its size, in work that goes stale while it waits.
 */
const MAX_BACKLOG = 16;

/** Why a step that was ready did not start. */
export interface Delays {
  retryAt: number | null;
  obstacle: string | null;
}

/** Gives free slots to the steps that are ready, and to the agents that are available. */
export class Starter {
  readonly #context: Context;
  readonly #tasks: Tasks;
  readonly #availability: Availability;
  /** Begun by an earlier supervisor, on a machine that outlived it. */
  readonly #inherited: Attempt[];
  #delays: Delays = { retryAt: null, obstacle: null };
  /** The latest fact that the schedule in hand accounts for. */
  #seq = 0;

  constructor(context: Context, tasks: Tasks) {
    this.#context = context;
    this.#tasks = tasks;
    const { settings, hires, lease } = context;
    this.#inherited = runningAttempts(lease.state);
    this.#availability = new Availability(
      settings,
      (agent) => hires?.obstacle(agent, lease.state) ?? null,
    );
  }

  /** `schedule` must be up to date with the journal. */
  startAll(schedule: Schedule): Delays {
    const { lease } = this.#context;
    this.#delays = { retryAt: null, obstacle: null };
    this.#seq = lease.journal.seq;
    for (const attempt of this.#inherited.splice(0)) {
      const step = lease.journal.step(attempt.step);
      if (step && isOpen(lease.state, attempt)) this.#tasks.start(step, attempt);
    }
    for (const attempt of lease.state.candidates) this.#verify(attempt);
    for (const step of schedule.gated) {
      if (this.#isPending(step) && !this.#isApproved(step))
        this.#claim([{ type: "step.gated", step: step.id }]);
    }
    for (const step of schedule.unblocked) {
      if (this.#freeSlots() === 0) break;
      const agent = this.#mayStart(step) && this.#chooseFor(step);
      if (agent) this.#start(this.#companyFor(step, agent, schedule), agent);
    }
    return this.#delays;
  }

  /** Takes in how an agent ended. `excuse` is its failure if that was not the step's fault. */
  observe(agent: string, usage: Usage, excuse: AgentFailure | null): void {
    const { lease, settings } = this.#context;
    const until = this.#availability.observe(agent, excuse, Date.now());
    if (until !== null) lease.record({ type: "run.rested", agent, until });
    if (excuse) return;
    const reports = { cost: usage.costUsd !== null, tokens: usage.tokens !== null };
    for (const warning of unenforceableCaps(settings, agent, reports)) lease.warn(warning);
  }

  /** Takes up a stored candidate: after a crash, a person's approval, or a wait for the reviewer. */
  #verify(attempt: Attempt): void {
    const { lease, settings } = this.#context;
    const step = lease.journal.step(attempt.step);
    if (!step || this.#tasks.has(step.id)) return;
    const reviewer = attempt.reviewed ? undefined : settings.reviewer;
    if (!reviewer || (this.#freeSlots() > 0 && this.#choose([reviewer])))
      this.#tasks.start(step, attempt);
  }

  #start(steps: Step[], agent: string): void {
    const { lease, runner } = this.#context;
    const { state } = lease;
    const fannedOut = steps.length > 1;
    const facts = steps.map(({ id }): Fact => {
      const attempt = recordOf(state, id).attempts.length + 1;
      return {
        type: "attempt.started",
        step: id,
        attempt,
        agent,
        base: state.tip,
        ...(fannedOut && { fannedOut }),
      };
    });
    if (!this.#claim(facts, () => this.#engage(agent))) return;
    const shared = fannedOut ? runner.together?.(steps.length) : undefined;
    for (const step of steps) {
      const { open } = recordOf(state, step.id);
      if (open) this.#tasks.start(step, open, shared);
    }
  }

  /** Writes only on the very facts that led to the decision. Newer ones wake the loop, which decides again. */
  #claim(facts: Fact[], isAllowed = () => true): boolean {
    const { lease } = this.#context;
    const decide = () => (lease.journal.seq === this.#seq && isAllowed() ? facts : []);
    const claimed = lease.journal.unflushed(() => lease.write(decide));
    if (claimed) this.#seq = lease.journal.seq;
    return claimed;
  }

  #engage(agent: string): boolean {
    const { hires, lease } = this.#context;
    if (hires?.engage(agent, lease.state) ?? true) return true;
    // Its deal has changed since it was chosen, and no fact will say so.
    this.#delays.retryAt = Date.now();
    return false;
  }

  /** The steps that go to one invocation of `agent` along with `step`. A retry always gets a worker of its own. */
  #companyFor(step: Step, agent: string, schedule: Schedule): Step[] {
    const { lease, settings, roster, runner } = this.#context;
    const isFresh = ({ id }: Step) => recordOf(lease.state, id).attempts.length === 0;
    const fansOut =
      settings.fanout === "native" && runner.together && roster.named(agent).capabilities.subagents;
    const isFree = (one: Step) =>
      one.providers.length === 0 && mustDifferFrom(lease.state.plan, one).length === 0;
    if (!fansOut || !isFresh(step) || !isFree(step)) return [step];
    const fits = (other: Step) =>
      other.group === step.group &&
      other.agent === step.agent &&
      isFresh(other) &&
      isFree(other) &&
      this.#mayStart(other);
    return [...schedule.unblocked].filter(fits).slice(0, this.#freeSlots());
  }

  #chooseFor(step: Step): string | null {
    const { roster, lease } = this.#context;
    const chain = roster.eligibleFor(step, lease.state);
    if (chain.length > 0) return this.#choose(chain);
    this.#delays.obstacle ??= `Step ${step.id} needs an agent other than those of the steps that it must differ from; add one to proctor.toml.`;
    return null;
  }

  #choose(chain: string[]): string | null {
    const choice = this.#availability.choose(chain, this.#context.lease.state, Date.now());
    if ("agent" in choice) return choice.agent;
    if ("obstacle" in choice) this.#delays.obstacle ??= choice.obstacle;
    else this.#delays.retryAt = Math.min(choice.retryAt, this.#delays.retryAt ?? choice.retryAt);
    return null;
  }

  #freeSlots(): number {
    const { settings, queue } = this.#context;
    const isBackedUp = queue.length >= settings.verifyJobs + MAX_BACKLOG;
    return isBackedUp ? 0 : Math.max(0, settings.jobs - this.#tasks.agents);
  }

  #mayStart(step: Step): boolean {
    return this.#isPending(step) && this.#isApproved(step) && !this.#tasks.has(step.id);
  }

  #isPending(step: Step): boolean {
    return stepState(step, recordOf(this.#context.lease.state, step.id)) === "pending";
  }

  #isApproved(step: Step): boolean {
    return (
      !step.needsApproval ||
      recordOf(this.#context.lease.state, step.id).approved === step.fingerprint
    );
  }
}
