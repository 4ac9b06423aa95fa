import type { Check, Step } from "../plan/plan.ts";
import type { Refusal, Work } from "../rules/facts.ts";
import type { Change, Entry, Verification } from "../rules/verification.ts";
import type { CheckOutcome } from "./checks.ts";
import type { Inspection } from "./guards/guards.ts";
import type { Receipt } from "./receipt.ts";

/** Work that an agent has proposed for a step. Everything here comes from the store, and nothing from the work. */
export interface Candidate {
  step: Step;
  /** Null if the agent said that nothing had to change. */
  work: Work | null;
  /** The step's own checks, and those that it owes. */
  checks: Check[];
  /** The lasting checks of the steps that have landed since its agent began. */
  neighbourChecks(): Check[];
  /** The step's own checks on the commit that its agent began from. */
  baseline: Promise<CheckOutcome[]>;
  /** A person has allowed its edits to guarded files. */
  excused: boolean;
  /** Its agent said that nothing had to change. */
  mayBeEmpty: boolean;
  /** It follows up a landing that earned the grade `checked`. */
  provedBefore: boolean;
  message: string;
  author: Pick<Receipt, "run" | "step" | "attempt" | "agent">;
}

/** A candidate as the commit that would land. */
export interface Staged {
  candidate: Candidate;
  parent: string;
  /** Equal to `parent` if it changes nothing. */
  commit: string;
  changes: Change[];
  /** Edits to the plan or to proctor.toml, which have been left out. */
  dropped: string[];
  /** The plan-wide checks that its receipt says are known to fail. */
  red: string[];
  inspection: Inspection;
  /** The guarded edits that neither the plan nor a person has allowed. */
  suspects: Inspection["edits"];
  /** The suspects, as they were before. */
  originals: Map<string, Entry | null>;
  /** The new test files that could act on old tests, and that neither the plan nor a person has allowed to. */
  newTests: string[];
  /** `commit` with the suspects put back. */
  putBack: string;
}

export type Refused = { refusal: Refusal };
export type Verdict = { verification: Verification } | Refused;
