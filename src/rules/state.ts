// The state of a run, as worked out from its facts. Only `apply` changes it.

import type { Check, Plan } from "../plan/plan.ts";
import type { Models, Report, Usage } from "./claims.ts";
import type {
  BranchVerdict,
  Checkout,
  Ending,
  FollowUp,
  IgnoredFile,
  PlannedMove,
  Question,
  Refusal,
  StoredRunOptions,
  SupervisorProcess,
  Sweep,
  VerifiedMerge,
  Work,
} from "./facts.ts";
import { emptyPullRecord, type PullRecord } from "./pull.ts";
import type { Change, GuardedEdit, Verification } from "./verification.ts";

export interface RunIdentity {
  id: string;
  /** The checkout that the run was started from. */
  root: string;
  /** The plan's path from `root`, or its absolute path if it lies outside. */
  planPath: string;
  branch: string;
}

export interface RunState extends RunIdentity {
  /** All that the run has to do: the steps of `filePlan`, and then `followUps`. */
  plan: Plan;
  /** The plan as its file has it. */
  filePlan: Plan;
  followUps: FollowUp[];
  base: string;
  /** The full name of the branch that the run started from, if that is known. */
  baseBranch: string | null;
  tip: string;
  /** How many times the run has been started. Only the latest start may write facts. */
  epoch: number;
  /** The process of the latest start. Null once that process has recorded the run's end. */
  supervisor: SupervisorProcess | null;
  options: StoredRunOptions | null;
  /** The latest start only verifies what people have submitted, and starts no agent. */
  verifyOnly: boolean;
  /** How the run ended. Null while it runs, and again if a person changes something afterwards. */
  ending: Ending | null;
  /** The last sweep that passed since the latest start. */
  swept: Sweep | null;
  /** The last merge that `proctor merge` verified. */
  merging: VerifiedMerge | null;
  /** The move that `sync` last announced, until the tip next changes. */
  plannedMove: PlannedMove | null;
  pull: PullRecord;
  canceled: boolean;
  /** What `proctor tell` has said to all steps. */
  corrections: string[];
  /** What people have answered to any step, oldest first. */
  answers: Answer[];
  /** The notes of the attempts that landed, oldest first. */
  agentNotes: AgentNotes[];
  /** The warnings of the latest start. */
  warnings: string[];
  records: Map<string, StepRecord>;
  /** The attempts of all steps, in the order in which they began. */
  attempts: Attempt[];
  /** The attempts whose work may still land: at most one for each step. */
  openAttempts: Set<Attempt>;
  /** The verified commits, in the order in which they are on the branch. */
  landings: Landing[];
  /**
   * The landings whose own tests have yet to be run without their change, as proof. Oldest first.
   */
  pendingProofs: Set<Landing>;
  edits: LandedEdit[];
  /** Once a person has used `proctor review`, an approval covers only what that showed them. */
  reviewShown: boolean;
  owedTests: Change[];
  /** The reviews of the whole branch, oldest first. There is at most one for each tip. */
  branchReviews: BranchReview[];
  spend: Spend;
  /** The parts of `spend` that belong to no attempt, each with its time. */
  otherSpend: (Usage & { at: number })[];
  spendByAgent: Map<string, Spend>;
  /** How often the run has been resumed after a crash, since anything last landed. */
  crashesSinceLanding: number;
  /** When the latest fact was recorded. */
  updatedAt: number;
}

export interface BranchReview extends BranchVerdict {
  /** Indexes into `findings`, of those whose check passed. */
  dropped: number[];
}

export interface Spend extends Usage {
  ms: number;
}

export interface StepRecord {
  attempts: Attempt[];
  /** The one attempt whose work may still land. Any change to the step's instructions closes it. */
  open: Attempt | null;
  /** How many of the step's `--attempts` have been spent. */
  used: number;
  /** For each time that its work collided since it last landed or got new attempts, the paths. */
  collisions: string[][];
  outcome: { state: "completed" | "failed" | "canceled" | "skipped"; reason: string | null } | null;
  waiting: WaitReason | null;
  /** The fingerprint of the step's text at the time that a person approved its start. */
  approved: string | null;
  /** What people have said to this step. */
  notes: Note[];
  /** The step has landed, and has been sent back for a follow-up commit. */
  reopened: boolean;
  /** The last of its landings that a person rejected. */
  rejected: Landing | null;
  /** The checks of other steps that this step broke, and must now fix. */
  owes: Check[];
  /** The commands with which a reviewer showed a fault. The step must pass them from then on. */
  reviewerChecks: string[];
  /** Why the step's last attempt was refused. */
  refusal: Refusal | null;
  /** The edits that the step's next attempt starts from. */
  carry: Work | null;
  /** An attempt that `tell --keep` stopped. Its edits become `carry` once they are collected. */
  keeping: Attempt | null;
  landing: Landing | null;
  /** The worktree of the person who has the step. No agent starts on it while this is set. */
  takeover: OpenedWorktree | null;
  /** Every worktree that people have opened for the step, oldest first. */
  opened: OpenedWorktree[];
}

export interface OpenedWorktree extends Checkout {
  /** How many attempts the step had, and how many landings the run, when it got its `base`. */
  attemptsBefore: number;
  landingsBefore: number;
  /** It has been moved onto a new tip, so `tree` holds the person's edits too. */
  isMoved: boolean;
  /** The trees that have been submitted from it. */
  submitted: string[];
}

type WaitReason =
  | { for: "approval" }
  | { for: "answer"; question: Question }
  | { for: "test-change"; attempt: Attempt; refusal: Refusal; shown: boolean };

export interface Note {
  kind: "answer" | "note" | "correction" | "rejection";
  text: string;
  question?: string;
}

export interface Answer {
  step: string;
  /** Null if no question was open when the answer came. */
  question: string | null;
  text: string;
}

/** What an agent wants later steps to know. It is only a claim. */
export interface AgentNotes {
  step: string;
  /** The attempt that reported them and landed. */
  attempt: number;
  text: string;
}

export interface Attempt {
  step: string;
  /** Counts the attempts of one step, from 1. */
  number: number;
  /**
   * Counts the attempts of the whole run, from 1. The attempt's logs and git ref are named by it.
   */
  serial: number;
  agent: string;
  /** A person did the work. `agent` is then `PERSON`. */
  byPerson?: true;
  /** The person committed that work on the run's branch themselves. */
  onBranch?: true;
  base: string;
  /** How many landings the run had when this attempt began. */
  landingsBefore: number;
  startedAt: number;
  returnedAt: number | null;
  endedAt: number | null;
  /** When its usage was last reported. */
  spentAt?: number;
  /** The last sign of life of a supervisor that died while this attempt was open. */
  runDiedAt?: number;
  active: boolean;
  /**
   * One agent invocation took this attempt along with others. If it fails, the step gets an agent
   * of its own, and no attempt is spent.
   */
  fannedOut: boolean;
  usage: Usage;
  reviewUsage: Usage;
  /** Absent if the agent did not say which model answered. */
  models?: Models;
  report: Report;
  work: Work | null;
  ignored: IgnoredFile[];
  /** The disk was full when the agent ended, so a refusal costs no attempt. */
  diskWasFull?: true;
  workerLost?: true;
  /** The run's `spend.ms` when the attempt began, or when its agent's time was last counted. */
  countedToMs: number;
  proposed: boolean;
  /** The commit message as the commit hooks left it. Set once they have accepted `work`. */
  hookedMessage?: string;
  /** The reviewer had no objection. */
  reviewed: boolean;
  /** A person has approved this attempt's edits to guarded files. */
  testEditsApproved: boolean;
  /** A person has let this attempt's work land with the credentials that it was held for. */
  credentialsApproved?: boolean;
  verification: Verification | null;
  end: AttemptEnd | null;
}

/** What receipts and views name as the agent of a person's attempt. */
export const PERSON = "person";

/** Why an attempt is dropped when its supervisor has died. */
export const SUPERVISOR_DIED = "proctor died while its agent was at work";
/** Why an attempt is dropped when its run ended before the agent's edits could be stored. */
export const RUN_STOPPED = "the run stopped while its agent was at work";

export type AttemptEnd =
  | { as: "landed" }
  | { as: "asked"; question: Question }
  | { as: "refused" | "held"; refusal: Refusal }
  | { as: "dropped"; why: string };

export interface Landing extends Verification {
  step: string;
  attempt: number;
  /** The landing's work has been merged into the run's base, perhaps as another commit. */
  merged?: true;
  /** `proctor review` has shown a person that this landing is unproved or doubted. */
  proofShown?: true;
}

export interface LandedEdit extends GuardedEdit {
  id: string;
  landing: Landing;
  /** `proctor review` has shown this edit to a person. */
  shown: boolean;
  /** A person approved this edit. An edit that only the plan allows is not marked. */
  approved: boolean;
}

export function emptyState(identity: RunIdentity, plan: Plan): RunState {
  return {
    ...identity,
    plan,
    filePlan: plan,
    followUps: [],
    base: "",
    baseBranch: null,
    tip: "",
    epoch: 0,
    supervisor: null,
    options: null,
    verifyOnly: false,
    ending: null,
    swept: null,
    merging: null,
    plannedMove: null,
    pull: emptyPullRecord(),
    canceled: false,
    corrections: [],
    answers: [],
    agentNotes: [],
    warnings: [],
    records: new Map(),
    attempts: [],
    openAttempts: new Set(),
    landings: [],
    pendingProofs: new Set(),
    edits: [],
    reviewShown: false,
    owedTests: [],
    spend: { tokens: null, costUsd: null, ms: 0 },
    otherSpend: [],
    branchReviews: [],
    spendByAgent: new Map(),
    crashesSinceLanding: 0,
    updatedAt: 0,
  };
}

export function recordOf(state: RunState, step: string): StepRecord {
  let record = state.records.get(step);
  if (!record) {
    record = {
      attempts: [],
      open: null,
      used: 0,
      collisions: [],
      outcome: null,
      waiting: null,
      approved: null,
      notes: [],
      reopened: false,
      rejected: null,
      owes: [],
      reviewerChecks: [],
      refusal: null,
      carry: null,
      keeping: null,
      landing: null,
      takeover: null,
      opened: [],
    };
    state.records.set(step, record);
  }
  return record;
}

/** Whether a person has rejected the step's landing, and its follow-up is still to come. */
export function isBeingRedone({ reopened, rejected, landing, outcome }: StepRecord): boolean {
  return reopened && rejected !== null && rejected === landing && outcome === null;
}

export function isOpen(state: RunState, attempt: Pick<Attempt, "step" | "number">): boolean {
  return recordOf(state, attempt.step).open?.number === attempt.number;
}

/** The open attempts whose agents have not returned. */
export function runningAttempts({ openAttempts }: RunState): Attempt[] {
  return [...openAttempts].filter(({ proposed }) => !proposed);
}

/** `attempt` as `state` now has it, or null if it has been closed. */
export function openAttempt(state: RunState, attempt: Attempt): Attempt | null {
  return isOpen(state, attempt) ? recordOf(state, attempt.step).open : null;
}

/** Whether a reviewer, if the run has one, has yet to consent. No agent judges a person's work. */
export function needsReview({ reviewed, byPerson }: Attempt): boolean {
  return !reviewed && !byPerson;
}

export function landingId({ step, attempt }: Pick<Landing, "step" | "attempt">): string {
  return `${attempt}:${step}`;
}

export function changedSomething(landing: Verification): boolean {
  return landing.commit !== landing.parent;
}

/** An attempt's work, without any credentials that it was refused for. */
export function workToShow({ work, end }: Attempt): Work | null {
  const refusal = end && "refusal" in end ? end.refusal : null;
  return refusal?.credentials ? (refusal.remainder ?? null) : work;
}
