// Decides what a run does next. It only reads; `supervisor/loop.ts` carries the action out.

import type { Step } from "../plan/plan.ts";
import type { AgentChoice } from "./availability.ts";
import { type BranchUse, endingFor } from "./branch-use.ts";
import { isOneRunningAlone, mustRunAlone, wouldRace } from "./collisions.ts";
import { whatWaits } from "./conclusion.ts";
import { mustDifferFrom } from "./eligibility.ts";
import type { Ending } from "./facts.ts";
import type { Schedule } from "./schedule.ts";
import { type Scope, stoppedShort } from "./scope.ts";
import { type Attempt, type Landing, needsReview, type RunState, recordOf } from "./state.ts";
import { isSettled, stepState } from "./step-state.ts";

/**
 * How many candidates may queue behind those being verified before new agents wait. Work goes stale
 * in a long queue, and gains neighbours whose checks it must pass.
 */
const MAX_BACKLOG = 16;

export type Action =
  /** Begin a new attempt on each step. Several steps share one agent only under native fan-out. */
  | { type: "start"; steps: Step[]; agent: string }
  /** Carry on with an open attempt that this process is not working on, as after a crash. */
  | { type: "resume"; attempt: Attempt }
  | { type: "request-approval"; steps: Step[] }
  /** Find out whether a landed step's own tests prove it, by running them without its change. */
  | { type: "prove"; landing: Landing }
  /** Run every lasting check on the tip. */
  | { type: "sweep" }
  /** Abort all work that is under way, and wait for it to end. */
  | { type: "abort" }
  /** Sleep until something happens, or at most until this time, in milliseconds since 1970. */
  | { type: "wait"; until: number }
  /** `obstacle` is why the run stops, if no step's state shows that: a cap, say. */
  | { type: "end"; obstacle: Ending | null };

/** All that the decision depends on: the run's stored state, and what this process is doing. */
export interface Situation {
  state: RunState;
  schedule: Schedule;
  settings: {
    jobs: number;
    verifyJobs: number;
    reviewer?: string;
    reviewRounds?: number;
    wait?: boolean;
  };
  scope?: Scope;
  agents: {
    /** The agents that may take a step, in order of preference. */
    eligibleFor(step: Step): string[];
    /** The first of these agents that is neither rate-limited nor over a cap. */
    choose(names: string[], step?: string): AgentChoice;
    canFanOut(agent: string): boolean;
  };
  /** The ids of the steps that this process is working on. */
  running: { size: number; has(step: string): boolean };
  /** The attempts whose finished work is stuck on a worker, by serial, each with the cause. */
  stranded?: ReadonlyMap<number, string>;
  /** How many of the `--jobs` slots are taken. */
  slotsTaken: number;
  /** How many candidates are in the merge queue. */
  queued: number;
  /** Set while verified work cannot land, because a person is using the branch. */
  branchUse?: BranchUse | null;
  /** The final sweep of the tip as it is now, and what that sweep found. */
  sweep: "not-started" | "running" | { obstacle: Ending | null };
  /** Whether a `prove` action is under way. */
  proving: boolean;
  /** A signal, or an error in proctor, is stopping the run. */
  interrupted: boolean;
}

export function nextAction(situation: Situation): Action {
  const { state, schedule, settings, running, sweep, proving, branchUse, interrupted } = situation;
  const isBusy = running.size > 0 || sweep === "running";
  if (interrupted || state.canceled) {
    if (isBusy || proving) return { type: "abort" };
    const obstacle = { state: "interrupted", reason: "The run was interrupted." } as const;
    return { type: "end", obstacle: interrupted ? obstacle : null };
  }

  if (state.verifyOnly) return nextWithoutAgents(situation);

  const delays: Delay[] = [];
  const work =
    attemptToResume(situation, delays) ??
    approvalToRequest(situation) ??
    stepToStart(situation, delays);
  if (work) return work;
  const [landing] = state.pendingProofs;
  if (landing && !proving) return { type: "prove", landing };

  const until = delays.reduce(
    (soonest, delay) => ("retryAt" in delay ? Math.min(soonest, delay.retryAt) : soonest),
    Infinity,
  );
  if (isBusy || until !== Infinity) return { type: "wait", until };
  const reason = delays.find((delay) => "obstacle" in delay)?.obstacle;
  if (!reason && schedule.unblocked.size === 0 && sweep === "not-started") return { type: "sweep" };
  if (proving) return { type: "wait", until };
  if (branchUse === "checked-out" && settings.wait) return { type: "wait", until };
  if (branchUse) return { type: "end", obstacle: endingFor(branchUse, state.branch) };
  if (reason) return { type: "end", obstacle: { state: "input-required", reason } };
  const stopped = endOfScope(situation);
  if (stopped) return { type: "end", obstacle: stopped };
  if (settings.wait && whatWaits(state)) return { type: "wait", until };
  return { type: "end", obstacle: typeof sweep === "object" ? sweep.obstacle : null };
}

/** Verifies what people have submitted. If that finishes the plan, the run may complete. */
function nextWithoutAgents(situation: Situation): Action {
  const { state, schedule, settings, running, sweep, proving, branchUse } = situation;
  const attempt = [...state.openAttempts].find((one) => one.byPerson && mayResume(situation, one));
  if (attempt) return { type: "resume", attempt };
  const [landing] = state.pendingProofs;
  if (landing && !proving) return { type: "prove", landing };
  if (running.size > 0 || sweep === "running" || proving) return { type: "wait", until: Infinity };
  if (branchUse) return { type: "end", obstacle: endingFor(branchUse, state.branch) };

  // A reviewer has to read the finished branch, which needs a full start.
  if (schedule.unblocked.size === 0 && !settings.reviewRounds)
    return sweep === "not-started" ? { type: "sweep" } : { type: "end", obstacle: sweep.obstacle };
  const reason = "Only a person's work was verified. Run the plan again to carry on.";
  return { type: "end", obstacle: whatWaits(state) ? null : { state: "input-required", reason } };
}

/** How the run ends once the steps of `--only` or `--until` are done, if other steps are left. */
function endOfScope({ state, schedule, scope, sweep }: Situation): Ending | null {
  if (!scope || schedule.unblocked.size > 0) return null;
  const left = [...schedule.outOfScope].filter((step) => !isSettled(state, step));
  if (left.length === 0) return null;
  if (typeof sweep === "object" && sweep.obstacle) return sweep.obstacle;
  const stopped = stoppedShort(
    scope,
    left.map(({ id }) => id),
  );
  return { state: "input-required", reason: [stopped, whatWaits(state) ?? []].flat().join(" ") };
}

/** Why an agent that is wanted cannot start now. */
type Delay = Exclude<AgentChoice, { agent: string }>;

function attemptToResume(situation: Situation, delays: Delay[]): Action | null {
  const { state, settings, agents } = situation;
  for (const attempt of state.openAttempts) {
    const obstacle = situation.stranded?.get(attempt.serial);
    if (obstacle) delays.push({ obstacle });
    if (obstacle || !mayResume(situation, attempt)) continue;
    const reviewer = attempt.proposed && needsReview(attempt) ? settings.reviewer : undefined;
    if (!reviewer) return { type: "resume", attempt };
    if (freeSlots(situation) === 0) continue;
    const choice = agents.choose([reviewer]);
    if ("agent" in choice) return { type: "resume", attempt };
    delays.push(choice);
  }
  return null;
}

function mayResume({ running, branchUse }: Situation, attempt: Attempt): boolean {
  return !running.has(attempt.step) && !(branchUse && attempt.verification);
}

function approvalToRequest({ state, schedule }: Situation): Action | null {
  const steps = [...schedule.needingApproval].filter(
    (step) => isPending(state, step) && !isApproved(state, step),
  );
  return steps.length > 0 ? { type: "request-approval", steps } : null;
}

function stepToStart(situation: Situation, delays: Delay[]): Action | null {
  const { state, schedule, agents } = situation;
  if (freeSlots(situation) === 0 || isOneRunningAlone(state)) return null;
  for (const step of inTurn(schedule)) {
    const isAlone = mustRunAlone(state, step.id);
    if (!mayStart(situation, step) || (!isAlone && wouldRace(state, step))) continue;
    const eligible = agents.eligibleFor(step);
    const obstacle = `Step ${step.id} needs an agent other than those of the steps that it must differ from; add one to proctor.toml.`;
    const choice = eligible.length > 0 ? agents.choose(eligible, step.id) : { obstacle };
    if ("agent" in choice) {
      // Nothing else starts while this step waits for the open attempts to end.
      if (isAlone && state.openAttempts.size > 0) return null;
      const steps = agents.canFanOut(choice.agent) ? fanOutWith(situation, step) : [step];
      return { type: "start", steps, agent: choice.agent };
    }
    delays.push(choice);
  }
  return null;
}

/** The unblocked steps, after those that must run alone, which would otherwise wait for all. */
function* inTurn({ runningAlone, unblocked }: Schedule): Iterable<Step> {
  yield* runningAlone;
  for (const step of unblocked) if (!runningAlone.has(step)) yield step;
}

/** The steps that one invocation of an agent takes along with `step`. A retry always goes alone. */
function fanOutWith(situation: Situation, step: Step): Step[] {
  const { state, schedule } = situation;
  const canShare = (one: Step) =>
    recordOf(state, one.id).attempts.length === 0 &&
    one.providers.length === 0 &&
    mustDifferFrom(state.plan, one).length === 0;
  if (!canShare(step)) return [step];
  return [...schedule.unblocked]
    .filter((other) => other.group === step.group && other.agent === step.agent)
    .filter((other) => canShare(other) && mayStart(situation, other))
    .slice(0, freeSlots(situation));
}

function freeSlots({ settings, slotsTaken, queued }: Situation): number {
  if (queued >= settings.verifyJobs + MAX_BACKLOG) return 0;
  return Math.max(0, settings.jobs - slotsTaken);
}

function mayStart({ state, running }: Situation, step: Step): boolean {
  return isPending(state, step) && isApproved(state, step) && !running.has(step.id);
}

function isPending(state: RunState, step: Step): boolean {
  return stepState(step, recordOf(state, step.id)) === "pending";
}

function isApproved(state: RunState, step: Step): boolean {
  return !step.needsApproval || recordOf(state, step.id).approved === step.fingerprint;
}
