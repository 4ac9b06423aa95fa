import type { Check, Step } from "../plan/plan.ts";
import type { AgentFailure, Report } from "../rules/claims.ts";
import type { Refusal, Work } from "../rules/facts.ts";
import type { Change, Doubt, Entry, Resolution, Verification } from "../rules/verification.ts";
import type { CheckOutcome } from "./checks.ts";
import type { Inspection } from "./guards/guards.ts";
import type { Receipt } from "./receipt.ts";

/**
 * An agent's proposed work for a step, with what it must pass. The checks come from the store and
 * never from the work, so that an agent cannot choose them.
 */
export interface Candidate {
  step: Step;
  /** The work's author wrote the step's text, as with commit messages, so it excuses no trick. */
  isSelfDescribed?: true;
  /** What people have told the step since its plan was written: corrections, answers and notes. */
  corrections?: string[];
  /** Null if the agent said that nothing had to change. */
  work: Work | null;
  /**
   * `work` is a person's commits on the run's branch. While they are its tip, they are judged as a
   * change to `work.base`, and the commit that lands merges them, so that none is rewritten.
   */
  isOnBranch?: true;
  /** The files that `work` changes. */
  changes: Change[];
  /** The step's own checks, its reviewer's, and any other step's that it broke and must now fix. */
  checks: Check[];
  /**
   * The lasting checks of the steps that have landed since this candidate's agent began, and those
   * that an earlier attempt was refused for.
   */
  neighbourChecks(): Check[];
  /** How long the attempt took to make this candidate. */
  agentMs: number;
  /** How the step's own checks did on the commit that the agent began from. */
  baseline: Promise<CheckOutcome[]>;
  /** Null if there is no reviewer, or the reviewer has already consented. */
  askReviewer: ((doubts: Doubt[]) => Promise<ReviewerAnswer | "unavailable">) | null;
  /** What the gates before the merge queue found out. */
  evidence: Partial<Verification>;
  /** A person has approved this candidate's edits to guarded files. */
  testEditsApproved: boolean;
  /** A person has approved the credentials in this candidate. That approves nothing else. */
  credentialsApproved?: boolean;
  /** The agent said that nothing had to change, so an empty commit is not refused. */
  mayBeEmpty: boolean;
  /** The candidate follows up a landing of the same step that earned the grade `checked`. */
  checkedBefore: boolean;
  /** The landings of the same step that this candidate follows up, oldest first. */
  earlierLandings?: Verification[];
  /**
   * `afterwards`: the step's tests are tried once it has landed. The others require proof, and a
   * step that lacks it is refused, or lands and waits for `review`. If this is not set, the tests
   * are tried at once, and the result is only recorded.
   */
  proofPolicy?: "afterwards" | "refuse" | "review";
  /** The commit message, without its receipt. */
  message: string;
  author: Pick<Receipt, "run" | "step" | "attempt" | "agent">;
}

export interface ReviewerAnswer {
  /** The commit whose files the reviewer was shown. */
  commit: string;
  report: Report;
  failure: AgentFailure | null;
  /** Records, for a person to read, what became of the answer. */
  note(text: string): void;
}

/** A candidate merged onto `parent`: the commit that would land. */
export interface StagedCommit {
  candidate: Candidate;
  parent: string;
  /** Equal to `parent` if the candidate changes nothing. */
  commit: string;
  changes: Change[];
  /** The protected files (the plan, proctor.toml) whose edits have been left out of `commit`. */
  dropped: string[];
  /** The files that proctor merged without an agent. */
  resolved: Resolution[];
  /** The ids of the plan-wide checks that the commit's receipt lists as known to fail. */
  red: string[];
  /** What the commit does to tests and other guarded files. */
  inspection: Inspection;
  /** The edits to guarded files that neither the plan nor a person has allowed. */
  unapprovedEdits: Inspection["edits"];
  /** The files of `unapprovedEdits`, as they were before those edits. */
  originals: Map<string, Entry | null>;
  /** New test files that could affect old tests, and that nobody has allowed to. */
  newTests: string[];
  /** A variant of `commit` with `originals` put back. */
  putBack: string;
}

export type Refused = { refusal: Refusal };

/** What the gates together decide about a staged commit. */
export type Judgment = { verification: Verification } | Refused | { postponed: true };
