// The status of a run and of its steps, as every view shows it. None of it is stored.

import type { Step } from "../plan/plan.ts";
import { short } from "../text/clip.ts";
import { type BranchReviewStatus, branchReviewStatus, openFindingsText } from "./branch-review.ts";
import { brokenChecks } from "./broken-checks.ts";
import type { Usage } from "./claims.ts";
import { provisionalEnding } from "./conclusion.ts";
import type { Ending } from "./facts.ts";
import { type HoldUp, holdUps } from "./hold-ups.ts";
import { ignoredFileWarnings } from "./ignored.ts";
import { modelsOf, modelWarnings } from "./models.ts";
import { landedText, type ProofStatus, tallyProof } from "./proof-summary.ts";
import type { PullStatus } from "./pull.ts";
import { waitingEdits } from "./review.ts";
import {
  type Attempt,
  changedSomething,
  isBeingRedone,
  type Landing,
  type RunState,
  recordOf,
  type StepRecord,
} from "./state.ts";
import { type StepState, stepState, stepsIn, waitingReason } from "./step-state.ts";
import { type Grade, proofOf, type Verification } from "./verification.ts";

export interface RunStatus {
  run: string;
  plan: string;
  state: "running" | Ending["state"];
  /**
   * The state is `interrupted` only because something changed after the run stopped, such as an
   * approval.
   */
  resumable: boolean;
  /** All of the run's landings have reached the branch that it started from. */
  merged: boolean;
  /** A later run of the same plan has taken this run's place. */
  replaced: boolean;
  /** The run had failed before it was canceled. `reason` says how. */
  hadFailed?: true;
  /** The run's record cannot be read, so only its names and `reason` mean anything. */
  damaged?: true;
  branch: string;
  base: string;
  tip: string;
  costUsd: number | null;
  /** The dollars of `costUsd` that no step in `steps` accounts for. Absent if there are none. */
  otherCost?: { removedSteps: number; noStep: number };
  tokens: number | null;
  /** The models that answered, as far as the agents said. */
  models: string[];
  /** Attempts whose agent gave no cost, and which `costUsd` therefore leaves out. */
  unpricedAttempts: number;
  reason: string | null;
  /** The step that `reason` is about, if it is that step's failure or wait. */
  reasonStep: string | null;
  warnings: string[];
  /** Absent unless the reviewer has read the whole branch. */
  branchReview?: BranchReviewStatus;
  /** The pull request as `proctor follow` last saw it. Absent if it has never been followed. */
  pull?: PullStatus;
  /** When `pull` was last recorded, in milliseconds since 1970. */
  pullSeenAt?: number;
  steps: StepStatus[];
}

export interface StepStatus extends ProofStatus {
  id: string;
  title: string;
  /** The issues that the step names with `step-issue:`. */
  issues?: number[];
  attempts: number;
  commit: string | null;
  review: string[];
  state: StepState;
  grade: Grade | null;
  /** Proof was required and is lacking, so the landed step waits in `proctor review`. */
  awaitsProofReview: boolean;
  reason: string | null;
  /** A person rejected the step's landing, and its follow-up is still to come. */
  redoing?: true;
  /** The earlier step that a person has to deal with before this pending one can start. */
  heldUpBy?: HoldUp;
  /** The id of the question that the step is waiting to have answered. */
  question: string | null;
  /** The checks that both passed and failed on the step's commit. */
  flaky: string[];
  costUsd: number | null;
  tokens: number | null;
  models: string[];
}

/** How the repository differs from what a run's facts say. */
export interface Placement {
  branch: "unchanged" | "extended" | "rewritten" | "deleted";
  /** The branch that all of the run's work has reached. */
  mergedInto: string | null;
  /** The landings that are neither on the run's branch nor merged. */
  lost: Landing[];
}

const AS_RECORDED: Placement = { branch: "unchanged", mergedInto: null, lost: [] };

/** `alive` says whether the process that holds the run still exists. */
export function runStatus(state: RunState, alive: boolean, placement = AS_RECORDED): RunStatus {
  const lost = new Set(placement.lost);
  const lostSteps = new Set(placement.lost.map(({ step }) => step));
  const change = changeOf(state, placement);
  const review = new Map<string, Set<string>>();
  for (const { landing, path } of waitingEdits(state))
    review.set(landing.step, (review.get(landing.step) ?? new Set()).add(path));
  const [broken, held] = [brokenChecks(state), holdUps(state)];
  const landings = state.landings.filter(
    (landing) => changedSomething(landing) && !lost.has(landing),
  );
  const commits = new Map(landings.map(({ step, commit }) => [step, commit]));
  const ending: Omit<Ending, "state"> & Pick<RunStatus, "state"> = alive
    ? { state: "running" as const, reason: null }
    : endingOf(state);
  const undone = ending.state === "completed" && change !== null && placement.branch !== "extended";
  const { state: runState, reason } = undone
    ? { state: "interrupted" as const, reason: change }
    : ending;
  const branchReview = branchReviewStatus(state);
  const openFindings = runState === "completed" ? openFindingsText(branchReview) : null;
  return {
    run: state.id,
    plan: state.planPath,
    state: runState,
    resumable:
      runState === "interrupted" && !state.supervisor && state.ending?.state !== "interrupted",
    merged: placement.mergedInto !== null,
    replaced: false,
    ...(!alive && state.canceled && state.ending?.state === "failed" && { hadFailed: true }),
    branch: state.branch,
    base: state.base,
    tip: state.tip,
    costUsd: state.spend.costUsd,
    ...otherCostOf(state),
    tokens: roundTokens(state.spend.tokens),
    models: modelsOf(state.attempts),
    unpricedAttempts: state.attempts.filter(
      ({ usage, active, returnedAt, byPerson }) =>
        !byPerson && usage.costUsd === null && (active || returnedAt),
    ).length,
    reason,
    reasonStep: ending.step ?? null,
    warnings: [
      ...state.warnings,
      ...ignoredFileWarnings(state),
      ...modelWarnings(state),
      ...(change && !undone ? [change] : []),
      ...(openFindings ? [openFindings] : []),
    ],
    ...(branchReview && { branchReview }),
    ...(state.pull.seen && { pull: state.pull.seen, pullSeenAt: state.pull.seenAt }),
    steps: state.plan.steps.map((step) => ({
      ...stepStatus(step, recordOf(state, step.id), alive, held.get(step.id)),
      ...(broken.has(step.id) && !lostSteps.has(step.id) && { broken: broken.get(step.id) }),
      ...(step.calledOff &&
        stepState(step, recordOf(state, step.id)) === "skipped" && {
          reason: `Not run, since ${step.calledOff}.`,
        }),
      ...(lostSteps.has(step.id) && recordOf(state, step.id).outcome?.state === "completed"
        ? {
            state: "pending",
            grade: null,
            ...proofStatus(null),
            flaky: [],
            reason: `The commit that landed is no longer on ${state.branch}.`,
          }
        : {}),
      commit: commits.get(step.id) ?? null,
      review: [...(review.get(step.id) ?? [])],
    })),
  };
}

/** What is known of a landing's proof. `landing` is null for a step that has not landed. */
export function proofStatus(landing: Verification | null): ProofStatus {
  return {
    proof: landing && proofOf(landing),
    proofPending: landing?.proofPending ?? false,
    proofNote: landing?.proofNote ?? null,
    doubts: landing?.doubts ?? [],
  };
}

/** A run's `landedText`, for a caller that has its state but not its status. */
export function landedTextOf(state: RunState): string {
  const broken = brokenChecks(state);
  const proofs = stepsIn(state, "completed").map(({ id }) => ({
    ...proofStatus(recordOf(state, id).landing),
    broken: broken.get(id),
  }));
  return landedText(tallyProof(proofs), state.plan.steps.length);
}

function otherCostOf({ plan, attempts, otherSpend }: RunState): Pick<RunStatus, "otherCost"> {
  const ids = new Set(plan.steps.map(({ id }) => id));
  const removed = attempts.filter(({ step }) => !ids.has(step));
  const removedSteps = totalSpent(removed, "costUsd") ?? 0;
  const noStep = otherSpend.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0);
  return removedSteps + noStep > 0 ? { otherCost: { removedSteps, noStep } } : {};
}

function changeOf({ branch, base, tip }: RunState, placement: Placement): string | null {
  if (placement.mergedInto || placement.branch === "unchanged") return null;
  if (placement.branch === "extended")
    return `${branch} has commits that proctor has not verified. Run the plan again to check its tip.`;
  if (placement.branch === "rewritten")
    return `${branch} has been moved or rewritten. Run the plan again to check it, and to redo what has left it.`;
  const was = tip === base ? "" : ` Its tip was ${short(tip)}.`;
  return `${branch} has been deleted, so the next run starts over.${was}`;
}

function endingOf(state: RunState): Ending {
  if (state.canceled) {
    const failure = state.ending?.state === "failed" && state.ending.reason;
    const after = failure ? ` after it had failed. ${failure}` : ".";
    return { state: "canceled", reason: `The run was canceled${after}` };
  }
  if (state.supervisor)
    return { state: "interrupted", reason: "The process that supervised the run has died." };
  if (state.ending) return state.ending;
  // Only a run that has swept its tip may say `completed`.
  const ending = provisionalEnding(state, null);
  if (ending.state !== "completed") return ending;
  return {
    state: "interrupted",
    reason: "The run has changed since it stopped. Run the plan again to carry on.",
  };
}

function stepStatus(
  step: Step,
  record: StepRecord,
  alive: boolean,
  heldUpBy: HoldUp | undefined,
): Omit<StepStatus, "commit" | "review"> {
  const state = record.open && !alive ? "pending" : stepState(step, record);
  const landing = state === "completed" ? record.landing : null;
  return {
    id: step.id,
    title: step.title,
    ...(step.issues && { issues: step.issues }),
    state,
    attempts: record.attempts.length,
    grade: landing?.grade ?? null,
    ...(landing && record.attempts[landing.attempt - 1]?.byPerson && { byPerson: true as const }),
    ...proofStatus(landing),
    awaitsProofReview: record.landing?.proofReview === "waiting" && !isBeingRedone(record),
    ...(isBeingRedone(record) && { redoing: true as const }),
    ...(state === "pending" && heldUpBy && { heldUpBy }),
    reason:
      state === record.outcome?.state
        ? record.outcome.reason
        : state === "input-required"
          ? waitingReason(record)
          : null,
    question: record.waiting?.for === "answer" ? record.waiting.question.id : null,
    flaky: landing?.results.filter((result) => result.flaky).map((result) => result.check) ?? [],
    costUsd: totalSpent(record.attempts, "costUsd"),
    tokens: roundTokens(totalSpent(record.attempts, "tokens")),
    models: modelsOf(record.attempts),
  };
}

/**
 * The total that the attempts' agents and reviewers reported. Null if none of them reported any.
 */
export function totalSpent(attempts: Attempt[], key: keyof Usage): number | null {
  const known = attempts.flatMap(({ usage, reviewUsage }) =>
    [usage[key] ?? [], reviewUsage[key] ?? []].flat(),
  );
  return known.length === 0 ? null : Number(known.reduce((sum, value) => sum + value).toFixed(9));
}

/** Rounds a token count. Steps that shared one agent each get a fraction of its total. */
function roundTokens(tokens: number | null): number | null {
  return tokens === null ? null : Math.round(tokens);
}
