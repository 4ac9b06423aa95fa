// A run is the list of its facts. They are stored as they are written here, so fields may be added but never changed.

import type { Settings } from "../config/settings.ts";
import type { Check } from "../plan/plan.ts";
import type { Report, Usage } from "./claims.ts";
import type { CheckResult, Verification } from "./verification.ts";

export type Fact = RunFact | AttemptFact | StepFact | ReviewFact;

/** A fact as the store returns it: numbered, and timed in milliseconds since 1970. */
export type Recorded<F = Fact> = F & { seq: number; at: number };

export type RunFact =
  | { type: "run.started"; holder: SupervisorProcess; terms: RunOptions }
  | ({ type: "run.swept" } & Sweep)
  | { type: "run.ended"; ending: Ending }
  | { type: "run.noted"; text: string; warning: boolean }
  | {
      type: "run.rested";
      agent: string;
      /** When it will be tried again. */
      until: number;
    }
  | { type: "run.told"; text: string }
  | { type: "run.canceled" }
  | {
      type: "plan.changed";
      reworded: string[];
      /** Removed, or ticked by hand. */
      withdrawn: string[];
      /** Their own words stand, but the text that they share with other steps has changed. */
      newBackground?: string[];
    }
  | {
      type: "branch.moved";
      base: string;
      tip: string;
      rewritten: Rewrites;
      /** By people. */
      changedFiles: string[];
      /** By new commit, after a sync. */
      results?: Record<string, CheckResult[]>;
      /** The full name of the branch that `base` was taken from, where that is known. */
      baseBranch?: string;
      /** The landings so far were merged, and `base` has their work. */
      merged?: true;
    };

export type AttemptFact = { step: string; attempt: number } & (
  | {
      type: "attempt.started";
      agent: string;
      base: string;
      /** It shares one invocation with others. */
      fannedOut?: true;
    }
  | { type: "attempt.active" }
  | {
      type: "attempt.spent";
      usage: Usage;
      /** Set when it was not the attempt's own agent. */
      reviewer?: string;
    }
  | {
      type: "attempt.returned";
      work: Work | null;
      report: Report;
      /** Whether it goes on to be verified. */
      proposed: boolean;
      ignored?: IgnoredFile[];
    }
  | { type: "attempt.reviewed" }
  | { type: "attempt.asked"; question: Question }
  | { type: "attempt.dropped"; why: string }
  | { type: "attempt.refused"; refusal: Refusal; last: boolean }
  | { type: "attempt.held"; refusal: Refusal }
  | { type: "attempt.verified"; verification: Verification }
  | { type: "attempt.landed" }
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
      /** Null if no question was open any more. */
      question: Question | null;
      text: string;
    }
  | { type: "step.told"; text: string }
  | { type: "step.rejected"; text: string }
  | { type: "step.canceled" }
  | { type: "step.skipped" }
  | { type: "step.retried" }
  | {
      type: "step.reopened";
      refusal: Refusal;
      owes: Check[];
      last: boolean;
      /** Edits to start from. */
      carry?: Work;
    }
);

/** `edits` are ids of `LandedEdit`s. */
export type ReviewFact = { edits: string[] } & (
  | {
      type: "review.raised";
      /** The check that fails with the originals put back. */
      check: string;
      listOnly: boolean;
    }
  | { type: "review.cleared" }
  | {
      type: "review.shown";
      /** The serials of the held attempts that were shown too. */
      held: number[];
    }
  | { type: "review.approved" }
);

/** The process that supervises a run. */
export interface SupervisorProcess {
  pid: number;
  started: string;
  socket: string | null;
}

/** What one `proctor run` was asked to hold the work to. */
export interface RunOptions {
  agent: string;
  checks: string[];
  finalChecks: string[];
  setup: string | null;
  jobs: number;
  /** The command line, for a person to type again at the repository's root. */
  command: string;
  /** The flags that the next start keeps. Absent in store 0.1.0. */
  flags?: Partial<Settings>;
}

/** The final sweep saw all of `checks` pass on `tip`. */
export interface Sweep {
  tip: string;
  checks: string[];
}

export interface Ending {
  state: "completed" | "failed" | "input-required" | "canceled" | "interrupted";
  reason: string | null;
}

/** Old commit to new, for landings that were replayed; null for one that is no longer on the branch. */
export type Rewrites = Record<string, string | null>;

/** An agent's edits: the difference between two commits. */
export interface Work {
  base: string;
  commit: string;
}

/** A new file that an ignore rule kept out of an agent's work. */
export interface IgnoredFile {
  path: string;
  /** The pattern, and the file and line that hold it. */
  rule: string;
  /** A file of the candidate that seems to import it. */
  importedBy?: string;
  /** Kept for the next attempt if it is imported, and small. */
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
    | "conflict"
    | "check"
    | "guard"
    | "reviewer"
    | "regression";
  /** One sentence. */
  reason: string;
  /** What the next attempt needs in order to do better, such as a check's output. Bounded. */
  detail: string;
  results?: CheckResult[];
  /** The guarded files whose edits were refused. */
  files?: string[];
  /** What to start the next attempt from, when that is not all of this one's work. */
  remainder?: Work;
  /** Equal for two attempts that made the same change and failed in the same way. */
  signature?: string;
}

/** The keys under which facts quote checks and agents. Secrets are masked there, and never in an id or a command. */
export const QUOTING_KEYS = ["reason", "detail", "text", "why", "report"];
