// What a run's facts add up to. `apply` is the only code that changes it.
import type { Check, Plan } from "../plan/plan.ts";
import type { Report, Usage } from "./claims.ts";
import type {
  Ending,
  IgnoredFile,
  Question,
  Refusal,
  RunOptions,
  SupervisorProcess,
  Sweep,
  Work,
} from "./facts.ts";
import type { Change, GuardedEdit, Verification } from "./verification.ts";

export interface RunIdentity {
  id: string;
  /** The checkout that it was started from. */
  root: string;
  /** From `root`, or absolute for a plan outside it. */
  planPath: string;
  branch: string;
}

export interface RunState extends RunIdentity {
  plan: Plan;
  base: string;
  /** The full name of the branch that it started from, if that is known. */
  baseBranch: string | null;
  tip: string;
  /** Counts the times that it was started. Only the latest start may write. */
  epoch: number;
  /** Null once that start has ended in good order. */
  supervisor: SupervisorProcess | null;
  options: RunOptions | null;
  /** Null while it runs, and again once a person has changed something since it ended. */
  ending: Ending | null;
  /** The last sweep that passed since the latest start. */
  swept: Sweep | null;
  canceled: boolean;
  /** Corrections for every step. */
  corrections: string[];
  /** The warnings of the latest start. */
  warnings: string[];
  records: Map<string, StepRecord>;
  /** Of all steps, in the order in which they began. */
  attempts: Attempt[];
  /** The attempts whose work may still land: at most one for each step. */
  openAttempts: Set<Attempt>;
  /** In the branch's order. */
  landings: Landing[];
  edits: LandedEdit[];
  /** A person has used `proctor review`, so approvals cover only what it showed. */
  reviewShown: boolean;
  owedTests: Change[];
  spend: Spend;
  spendByAgent: Map<string, Spend>;
  /** When the latest fact was recorded. */
  updatedAt: number;
}

export interface Spend extends Usage {
  ms: number;
}

export interface StepRecord {
  attempts: Attempt[];
  /** The one attempt whose work may still land. Whatever changes the step's instructions closes it. */
  open: Attempt | null;
  /** Attempts spent out of `--attempts`. */
  used: number;
  outcome: { state: "completed" | "failed" | "canceled" | "skipped"; reason: string | null } | null;
  waiting: Waiting | null;
  /** The fingerprint of the wording that a person approved. */
  approved: string | null;
  /** What people have said to this step. */
  notes: Note[];
  /** It landed, and has been sent back for a follow-up commit. */
  reopened: boolean;
  /** Other steps' checks that it broke. */
  owes: Check[];
  /** Why its last try was refused. */
  refusal: Refusal | null;
  /** The edits that its next attempt starts from. */
  carry: Work | null;
  landing: Landing | null;
}

type Waiting =
  | { for: "approval" }
  | { for: "answer"; question: Question }
  | { for: "test-change"; attempt: Attempt; refusal: Refusal; shown: boolean };

export interface Note {
  kind: "answer" | "note" | "correction" | "rejection";
  text: string;
  question?: string;
}

export interface Attempt {
  step: string;
  /** From 1, within its step. */
  number: number;
  /** From 1, within the run. It names the attempt's logs and its ref. */
  serial: number;
  agent: string;
  base: string;
  /** How many landings its base holds. */
  landingsBefore: number;
  startedAt: number;
  returnedAt: number | null;
  endedAt: number | null;
  active: boolean;
  /** It shared one invocation with others. If it fails, an ordinary worker takes over at no cost in attempts. */
  fannedOut: boolean;
  usage: Usage;
  reviewUsage: Usage;
  report: Report;
  work: Work | null;
  ignored: IgnoredFile[];
  proposed: boolean;
  /** The reviewer had no objection. */
  reviewed: boolean;
  /** A person allowed its edits to guarded files. */
  testEditsApproved: boolean;
  verification: Verification | null;
  end: AttemptEnd | null;
}

/** Why an attempt is dropped when its supervisor has died. */
export const SUPERVISOR_DIED = "proctor died while its agent was at work";

export type AttemptEnd =
  | { as: "landed" }
  | { as: "asked"; question: Question }
  | { as: "refused" | "held"; refusal: Refusal }
  | { as: "dropped"; why: string };

export interface Landing extends Verification {
  step: string;
  attempt: number;
  /** Its work is in the run's base now, perhaps under another commit. */
  merged?: true;
}

export interface LandedEdit extends GuardedEdit {
  id: string;
  landing: Landing;
  /** `proctor review` has shown it. */
  shown: boolean;
  /** By a person, and not by the plan. */
  approved: boolean;
}

export function emptyState(identity: RunIdentity, plan: Plan): RunState {
  return {
    ...identity,
    plan,
    base: "",
    baseBranch: null,
    tip: "",
    epoch: 0,
    supervisor: null,
    options: null,
    ending: null,
    swept: null,
    canceled: false,
    corrections: [],
    warnings: [],
    records: new Map(),
    attempts: [],
    openAttempts: new Set(),
    landings: [],
    edits: [],
    reviewShown: false,
    owedTests: [],
    spend: { tokens: null, costUsd: null, ms: 0 },
    spendByAgent: new Map(),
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
      outcome: null,
      waiting: null,
      approved: null,
      notes: [],
      reopened: false,
      owes: [],
      refusal: null,
      carry: null,
      landing: null,
    };
    state.records.set(step, record);
  }
  return record;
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

export function changedSomething(landing: Verification): boolean {
  return landing.commit !== landing.parent;
}
