// A run is stored as a list of facts. Stores hold them as JSON of exactly these shapes, so a field
// may be added here but never renamed or changed.

import type { Settings } from "../config/settings.ts";
import type { Check } from "../plan/plan.ts";
import type { Finding, Models, Report, Usage } from "./claims.ts";
import type { PullFact } from "./pull.ts";
import type { CheckResult, ProofResult, Verification } from "./verification.ts";

export type Fact = RunFact | AttemptFact | StepFact | ReviewFact | PullFact;

/** A fact as the store returns it: numbered, and timed in milliseconds since 1970. */
export type Recorded<F = Fact> = F & { seq: number; at: number };

export type RunFact =
  | {
      type: "run.started";
      holder: SupervisorProcess;
      terms: StoredRunOptions;
      /** This start only verifies what people have submitted, and starts no agent. */
      verifyOnly?: true;
    }
  | ({ type: "run.swept" } & Sweep)
  | ({ type: "run.merging" } & VerifiedMerge)
  | ({ type: "branch.moving" } & PlannedMove)
  | { type: "run.ended"; ending: Ending }
  | {
      type: "run.noted";
      text: string;
      warning: boolean;
      /** An earlier warning that no longer holds. */
      withdraws?: string;
    }
  | {
      type: "run.rested";
      agent: string;
      /** When the rate-limited agent will be tried again, in milliseconds since 1970. */
      until: number;
    }
  /**
   * The time of day has moved by `ms` more than the run has been awake: it was suspended, or the
   * clock was set. Negative if the clock was set back.
   */
  | { type: "clock.jumped"; ms: number }
  | ({ type: "run.told" } & Correction)
  | { type: "run.canceled" }
  | { type: "run.extended"; steps: FollowUp[] }
  /** An agent that works for no step has, in `ms`, taken its total from `before` to `usage`. */
  | { type: "run.spent"; agent: string; before: Usage; usage: Usage; ms: number }
  | ({ type: "branch.reviewed" } & BranchVerdict)
  /** The check of a finding in the review of `tip` passed, so the fault is not there. */
  | { type: "finding.dropped"; tip: string; index: number }
  | {
      type: "plan.changed";
      reworded: string[];
      /** The ids of the steps that were removed from the plan, or ticked by hand. */
      withdrawn: string[];
      /**
       * The ids of the steps whose own text is unchanged, but whose shared background was edited.
       */
      newBackground?: string[];
    }
  | {
      type: "branch.moved";
      base: string;
      tip: string;
      rewritten: Rewrites;
      /** The files that people, and not proctor, changed on the branch. */
      changedFiles: string[];
      /** The results of the checks that `proctor sync` ran again, by the new commit's id. */
      results?: Record<string, CheckResult[]>;
      /** The full name of the branch that `base` was taken from, where that is known. */
      baseBranch?: string;
      /** The run's landings so far have been merged, so `base` contains their work. */
      merged?: true;
    };

/** A move of the branch that `sync` is about to make. A resumed run can then finish recording it. */
export interface PlannedMove {
  from: string;
  to: string;
  /** What is to be stored once the branch has moved. */
  facts: Fact[];
}

export type AttemptFact = { step: string; attempt: number } & (
  | {
      type: "attempt.started";
      agent: string;
      base: string;
      /** Set if one invocation of the agent takes this attempt along with others. */
      fannedOut?: true;
    }
  | { type: "attempt.active" }
  | {
      type: "attempt.spent";
      usage: Usage;
      /**
       * The reviewer's name, if it was the reviewer that spent this and not the attempt's own
       * agent.
       */
      reviewer?: string;
      /** How long the reviewer has worked since its last such fact. */
      ms?: number;
    }
  | {
      type: "attempt.returned";
      work: Work | null;
      report: Report;
      /** Whether the work goes on to be verified. */
      proposed: boolean;
      ignored?: IgnoredFile[];
      /** The disk was full when the agent ended, so its files may be cut short. */
      diskWasFull?: true;
      /** The worker that had the attempt died, or gave it up after its agent had started. */
      workerLost?: true;
      models?: Models;
    }
  /** The commit hooks accepted the attempt, and left its work and its message like this. */
  | { type: "attempt.hooked"; work: Work; message: string }
  | { type: "attempt.reviewed" }
  | { type: "attempt.asked"; question: Question }
  | { type: "attempt.dropped"; why: string }
  | {
      type: "attempt.refused";
      refusal: Refusal;
      last: boolean;
      /** The work only collided with other steps', and the step has spent no attempt on it. */
      free?: true;
    }
  /** A refused attempt turned out to have failed because its agent could not work at all. */
  | { type: "attempt.refunded" }
  | { type: "attempt.held"; refusal: Refusal }
  /** With `moving`, the supervisor now moves the branch, and others wait until it has. */
  | { type: "attempt.verified"; verification: Verification; moving?: true }
  | { type: "attempt.landed" }
  /** The tests of a landing whose proof was pending have been tried. */
  | ({ type: "attempt.tested" } & ProofResult)
);

export type StepFact = { step: string } & (
  | { type: "step.gated" }
  | { type: "step.approved"; fingerprint: string }
  | {
      type: "step.excused";
      /** The held attempt whose test edits a person allowed. */
      attempt: number;
    }
  | {
      type: "step.answered";
      /** The question that this answers. Null if that question was no longer open. */
      question: Question | null;
      text: string;
    }
  | ({ type: "step.told" } & Correction)
  | { type: "step.rejected"; text: string }
  | { type: "step.canceled" }
  /** `reason` is given if it was not a person who skipped the step. */
  | { type: "step.skipped"; reason?: string }
  | { type: "step.retried" }
  /** A person has taken the step over, or their worktree has been moved onto a new tip. */
  | { type: "step.opened"; checkout: Checkout }
  /** A person's work begins an attempt, which goes straight on to be verified. */
  | {
      type: "step.submitted";
      attempt: number;
      base: string;
      work: Work | null;
      /** Holds the message of the person's last commit, if they made one. */
      report?: Report;
      /** The files of the opened worktree that the work was read from. */
      tree?: string;
      /** The work was found on the run's branch, and not in an opened worktree. */
      onBranch?: true;
    }
  | {
      type: "step.reopened";
      refusal: Refusal;
      owes: Check[];
      last: boolean;
      /** The edits that the step's next attempt starts from. */
      carry?: Work;
    }
);

/**
 * Facts about a person's review. `edits` holds the ids of `LandedEdit`s, and `unproved` those of
 * unproved or doubted landings, from `landingId`.
 */
export type ReviewFact = { edits: string[]; unproved?: string[] } & (
  | {
      type: "review.raised";
      /** The check that fails once the edited tests are put back as they were. */
      check: string;
      listOnly: boolean;
    }
  | { type: "review.cleared" }
  | {
      type: "review.shown";
      /** The serial numbers of the held attempts that `proctor review` also showed. */
      held: number[];
    }
  | { type: "review.approved" }
);

/** A step that belongs to a run, but is not in its plan file. */
export interface FollowUp {
  id: string;
  title: string;
  /** What is asked for. It is only ever quoted, and never read for directives. */
  text: string;
  /** What kind of thing asked for it, as one lower-case word such as `review`. It begins the id. */
  origin: string;
  /** Names the very thing that asked for it, such as one comment. A source gets only one step. */
  source: string;
  checks?: Check[];
  /** A check that a model wrote. The step must pass it, but gets no proof from it. */
  reviewerCheck?: string;
  /** It does not wait for the plan's steps. */
  atOnce?: true;
}

/** What the reviewer said of the whole branch, as it was at `tip`. */
export interface BranchVerdict {
  tip: string;
  reviewer: string;
  findings: Finding[];
  summary?: string;
}

/** A worktree that `proctor open` made for a person. */
export interface Checkout {
  path: string;
  /** The folder beside it that holds proctor's own files for it. */
  folder: string;
  /** The run's tip, to which the worktree's files are edits. */
  base: string;
  /** The files as proctor put them there. */
  tree: string;
}

interface Correction {
  text: string;
  /** The next attempts start from the edits so far. */
  keep?: true;
}

/** The process that supervises a run. */
export interface SupervisorProcess {
  pid: number;
  started: string;
  socket: string | null;
}

/** The checks and other options that one `proctor run` was started with. */
export interface StoredRunOptions {
  agent: string;
  checks: string[];
  finalChecks: string[];
  setup: string | null;
  jobs: number;
  /** The command line, for a person to type again at the repository's root. */
  command: string;
  /** The flags that the next start keeps. Absent in store 0.1.0. */
  flags?: Partial<Settings>;
  /** The names, never the values, of the environment's credentials. Absent in store 0.1.0. */
  credentialNames?: string[];
}

/** The final sweep saw all of `checks` pass on `tip`. */
export interface Sweep {
  tip: string;
  checks: string[];
}

/**
 * `proctor merge` saw the tree of `commit` pass all of `checks`, and is about to move a branch to
 * it. Only git knows whether the branch got there, and whether it has stayed.
 */
export interface VerifiedMerge {
  /** The full name of the user's branch. */
  into: string;
  /** The run's tip, whose work `commit` holds. */
  tip: string;
  commit: string;
  checks: string[];
}

export interface Ending {
  state: "completed" | "failed" | "input-required" | "canceled" | "interrupted";
  reason: string | null;
  /** The step whose failure or wait `reason` repeats. Absent in store 0.1.0. */
  step?: string;
  /** The ids of the checks that failed on the final tip, if the run failed for that. */
  failing?: string[];
}

/** Maps each old commit of a rewritten branch to its new commit, or to null if it was dropped. */
export type Rewrites = Record<string, string | null>;

/** An agent's edits: the difference between two commits. */
export interface Work {
  base: string;
  commit: string;
}

/** A file or folder that was left out of an agent's work. A folder's path ends with a slash. */
export interface IgnoredFile {
  path: string;
  /** The ignore pattern that matches, with its file and line; or, with `cause`, proctor's reason. */
  rule: string;
  /** Why proctor left it out. Absent if git ignores it. */
  cause?: "by-product" | "unstorable" | "size";
  /** A file of the candidate that seems to import the ignored file. */
  importedBy?: string;
  /** The file's content, kept for the next attempt if the file is imported and small. */
  text?: string;
}

export interface Question {
  id: string;
  text: string;
}

export interface Refusal {
  kind:
    | "agent"
    | "blocked"
    | "empty"
    | "ignored"
    | "size"
    | "conflict"
    | "check"
    | "hook"
    | "guard"
    | "reviewer"
    | "proof"
    | "regression";
  /** Why the attempt was refused, in one sentence. */
  reason: string;
  /** What the next attempt needs in order to do better, such as a check's output. Bounded. */
  detail: string;
  results?: CheckResult[];
  /** The failing command with which the reviewer backed its objection. */
  check?: string;
  /** The guarded files whose edits were refused. */
  files?: string[];
  /** The files or folders in which the work conflicts with what landed after it began. */
  collided?: string[];
  /** The edits that the next attempt starts from, if some of this attempt's edits were undone. */
  remainder?: Work;
  /** The work holds credentials, so views show `remainder` in its place. */
  credentials?: true;
  /** Equal for two attempts that made the same change and failed in the same way. */
  signature?: string;
}

/**
 * The keys of a fact that quote checks and agents. Secrets are masked only there, so that no id or
 * command is altered.
 */
export const QUOTING_KEYS = ["reason", "detail", "text", "why", "report", "proofNote"];
