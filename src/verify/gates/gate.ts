// A gate is one stage of verification. To add one, write a file here and list it in `index.ts`.
import type { Check } from "../../plan/plan.ts";
import type { Verification } from "../../rules/verification.ts";
import type { Candidate, Refused, StagedCommit } from "../candidate.ts";
import type { CheckOutcome } from "../checks.ts";
import type { VerifyTools } from "../tools.ts";

export type Gate = ProposalGate | CommitGate;

/** What a gate decides. The first gate that does not pass a candidate ends its verification. */
export type Verdict =
  | { passed: Evidence }
  | Refused
  /**
   * The gate cannot decide yet, as when the reviewer is rate-limited. No attempt is spent,
   * and the candidate is judged again once the reviewer is available.
   */
  | { postponed: true };

/** What a gate found out. All gates' evidence is stored in the landing's `Verification`. */
export type Evidence = Partial<Verification>;

export const PASSED: Verdict = { passed: {} };

/**
 * Judges the agent's work by itself, before the merge queue. Many candidates are judged at once.
 */
export interface ProposalGate {
  judges: "proposal";
  judge(input: ProposalInput): Promise<Verdict>;
}

export interface ProposalInput {
  tools: VerifyTools;
  candidate: Candidate;
  /** The evidence of the gates before this one. */
  evidence: Evidence;
  signal: AbortSignal;
}

/** Judges the very commit that would land, in the merge queue. */
export interface CommitGate {
  judges: "commit";
  /**
   * The checks that must run on the commit for this gate. All gates' checks run side by side, and
   * start while the candidate is still queued behind others.
   */
  checks?(tools: VerifyTools, staged: StagedCommit): Check[];
  /** Starts any other check runs that `judge` will need, so that their results are cached. */
  prefetch?(tools: VerifyTools, staged: StagedCommit, signal: AbortSignal): Promise<unknown>;
  judge(input: CommitInput): Promise<Verdict>;
}

export interface CommitInput extends ProposalInput {
  staged: StagedCommit;
  /** The outcomes of this gate's `checks`, less any check that an earlier gate also asked for. */
  outcomes: CheckOutcome[];
  /** The outcomes of all gates' checks. */
  allOutcomes: CheckOutcome[];
}
