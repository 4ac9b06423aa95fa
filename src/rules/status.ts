// The status of a run and of its steps, as every view shows it. None of it is stored.
import type { Step } from "../plan/plan.ts";
import type { Usage } from "./claims.ts";
import { conclude } from "./conclusion.ts";
import type { Ending } from "./facts.ts";
import { ignoredFileWarnings } from "./ignored.ts";
import { type Attempt, changedSomething, type RunState, recordOf, type StepRecord } from "./state.ts";
import { type StepState, stepState, waitingReason } from "./step-state.ts";
import type { Grade } from "./verification.ts";

export interface RunStatus {
  run: string;
  plan: string;
  state: "running" | Ending["state"];
  branch: string;
  base: string;
  tip: string;
  costUsd: number | null;
  tokens: number | null;
  /** Attempts whose agent gave no cost, and which `costUsd` therefore leaves out. */
  unpricedAttempts: number;
  reason: string | null;
  warnings: string[];
  steps: StepStatus[];
}

export interface StepStatus {
  id: string;
  title: string;
  attempts: number;
  commit: string | null;
  review: string[];
  state: StepState;
  grade: Grade | null;
  reason: string | null;
  /** The id of the question that it waits on. */
  question: string | null;
  /** Checks that both passed and failed on its commit. */
  flaky: string[];
  costUsd: number | null;
  tokens: number | null;
}

/** `alive` says whether the process that holds the run still exists. */
export function runStatus(state: RunState, alive: boolean): RunStatus {
  const review = new Map<string, Set<string>>();
  for (const { status, landing, path } of state.edits) {
    if (status === "review") review.set(landing.step, (review.get(landing.step) ?? new Set()).add(path));
  }
  const commits = new Map(state.landings.filter(changedSomething).map(({ step, commit }) => [step, commit]));
  const { state: runState, reason } = alive ? { state: "running" as const, reason: null } : endingOf(state);
  return {
    run: state.id,
    plan: state.planPath,
    state: runState,
    branch: state.branch,
    base: state.base,
    tip: state.tip,
    costUsd: state.spend.costUsd,
    tokens: whole(state.spend.tokens),
    unpricedAttempts: state.attempts.filter(
      ({ usage, active, returnedAt }) => usage.costUsd === null && (active || returnedAt),
    ).length,
    reason,
    warnings: [...state.warnings, ...ignoredFileWarnings(state)],
    steps: state.plan.steps.map((step) => ({
      ...stepStatus(step, recordOf(state, step.id), alive),
      commit: commits.get(step.id) ?? null,
      review: [...(review.get(step.id) ?? [])],
    })),
  };
}

function endingOf(state: RunState): Ending {
  if (state.canceled) return { state: "canceled", reason: "The run was canceled." };
  if (state.holder) return { state: "interrupted", reason: "The process that supervised the run has died." };
  if (state.ending) return state.ending;
  // Only a run that has swept its tip may say `completed`.
  const ending = conclude(state, null);
  if (ending.state !== "completed") return ending;
  return { state: "interrupted", reason: "Nothing waits for a person any more. Run the plan again to carry on." };
}

function stepStatus(step: Step, record: StepRecord, alive: boolean): Omit<StepStatus, "commit" | "review"> {
  const state = record.open && !alive ? "pending" : stepState(step, record);
  const landing = state === "completed" ? record.landing : null;
  return {
    id: step.id,
    title: step.title,
    state,
    attempts: record.attempts.length,
    grade: landing?.grade ?? null,
    reason:
      state === record.outcome?.state
        ? record.outcome.reason
        : state === "input-required"
          ? waitingReason(record)
          : null,
    question: record.waiting?.for === "answer" ? record.waiting.question.id : null,
    flaky: landing?.results.filter((result) => result.flaky).map((result) => result.check) ?? [],
    costUsd: totalSpent(record.attempts, "costUsd"),
    tokens: whole(totalSpent(record.attempts, "tokens")),
  };
}

/** By the attempts' agents and their reviewers. Null if none of them said. */
export function totalSpent(attempts: Attempt[], key: keyof Usage): number | null {
  const known = attempts.flatMap(({ usage, reviewUsage }) => [usage[key] ?? [], reviewUsage[key] ?? []].flat());
  return known.length === 0 ? null : Number(known.reduce((sum, value) => sum + value).toFixed(9));
}

/** Steps that were fanned out each have a share of one total. */
function whole(tokens: number | null): number | null {
  return tokens === null ? null : Math.round(tokens);
}
