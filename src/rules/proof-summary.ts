// The words for how well landed steps are proved. Every view, report and notice uses these, so that
// none can claim more than another.
import { count, grouped } from "../text/clip.ts";
import type { Doubt, Proof } from "./verification.ts";

/** What a step's status, or a receipt, says about its proof. */
export interface ProofStatus {
  /** Set if a person, and not an agent, did the work that landed. */
  byPerson?: true;
  /** Null until the step has landed. */
  proof: Proof | null;
  /**
   * The step has landed, and proctor is still finding out whether its tests prove it. `proof` may
   * yet improve.
   */
  proofPending: boolean;
  proofNote: string | null;
  doubts: Doubt[];
  /** The step's checks that have since failed on the branch. Absent if there are none. */
  broken?: BrokenCheck[];
}

export interface BrokenCheck {
  check: string;
  /** The step whose commit broke it, if it was a step's. */
  by: string | null;
}

export type ProofState = "proved" | "unproved" | "proving" | "broken";

export interface ProofTally extends Record<ProofState, number> {
  doubts: number;
}

export const PROOF_WORDS: Record<ProofState, string> = {
  proved: "proved",
  unproved: "unproved",
  proving: "awaiting proof",
  broken: "broken",
};

export const PROOF_MEANINGS: Record<ProofState, string> = {
  proved: "proctor saw a check or the step's own tests fail without its change, and pass with it",
  unproved: "it passed its checks, but nothing shows that it did its job, so read the commit",
  proving: "it passed its checks, and its own tests have not been tried yet",
  broken: "it passed its checks then, but one of them fails on the branch now",
};

const PROVED_BY: Record<Exclude<Proof, "none">, string> = {
  hidden: "a hidden check",
  check: "its check",
  tests: "its tests",
};

/** How well a step is proved, as one of the states that views show. Null if it has not landed. */
export function proofStateOf({ proof, proofPending, broken }: ProofStatus): ProofState | null {
  if (proof === null) return null;
  if (broken) return "broken";
  return proof !== "none" ? "proved" : proofPending ? "proving" : "unproved";
}

export function tallyProof(steps: ProofStatus[]): ProofTally {
  const tally = { proved: 0, unproved: 0, proving: 0, broken: 0, doubts: 0 };
  for (const step of steps) {
    const state = proofStateOf(step);
    if (state) tally[state]++;
    tally.doubts += step.doubts.length;
  }
  return tally;
}

/** The states that at least one step of the tally has. */
export function proofStatesIn(tally: ProofTally): ProofState[] {
  return (Object.keys(PROOF_WORDS) as ProofState[]).filter((state) => tally[state] > 0);
}

/**
 * As in "12 landed: 9 proved, 3 unproved, 1 doubt". It begins "12 of 14 landed" if the plan's
 * `total` of steps is larger.
 */
export function landedText(tally: ProofTally, total = 0): string {
  const landed = tally.proved + tally.unproved + tally.proving + tally.broken;
  const parts = [
    ...proofStatesIn(tally).map((state) => `${grouped(tally[state])} ${PROOF_WORDS[state]}`),
    ...(tally.doubts > 0 ? [count(tally.doubts, "doubt")] : []),
  ];
  const head = `${grouped(landed)}${total > landed ? ` of ${grouped(total)}` : ""} landed`;
  return parts.length > 0 ? `${head}: ${parts.join(", ")}` : head;
}

/** As in "proved by its tests, 1 doubt". Null for a step that has not landed. */
export function proofText(step: ProofStatus): string | null {
  const { proof, proofPending, doubts, byPerson } = step;
  if (proof === null) return null;
  if (step.broken) return "landed, but broken since";
  const missing = PROOF_WORDS[proofPending ? "proving" : "unproved"];
  const words = proof === "none" ? missing : `proved by ${PROVED_BY[proof]}`;
  const doubted = doubts.length > 0 ? [count(doubts.length, "doubt")] : [];
  return [words, ...doubted, ...(byPerson ? ["done by a person"] : [])].join(", ");
}

/**
 * A line for why a step is unproved, and one for each doubt. The lines quote agents' code and file
 * names, so a view must escape them.
 */
export function proofRemarks(step: ProofStatus): string[] {
  const lead = proofStateOf(step) === "unproved" ? "Unproved: " : "";
  return [...(step.proofNote ? [lead + step.proofNote] : []), ...step.doubts.map(doubtText)];
}

export function doubtText({ file, line, text }: Doubt): string {
  return `Doubt at ${file}:${line}: ${text}`.replace(/\s+/g, " ");
}
