// What waits for a person's review: test edits, held candidates, and steps that lack proof.
import type { Step } from "../plan/plan.ts";
import { few } from "../text/clip.ts";
import type { Refusal } from "./facts.ts";
import { doubtText } from "./proof-summary.ts";
import {
  type Attempt,
  isBeingRedone,
  type LandedEdit,
  type Landing,
  type RunState,
  recordOf,
} from "./state.ts";
import { stepsIn } from "./step-state.ts";
import { type Finding, proofOf } from "./verification.ts";

const SEVERITY_ORDER: Finding["kind"][] = ["removed", "skipped", "loosened", "changed"];

/**
 * Stored in place of a path when a finding about tests concerns no edited file. Runs on disk and
 * the JSON hold this very text, so it cannot change. People are shown `describeEdits` instead.
 */
export const NO_FILE = "(tests that no longer run)";

/** Names what a person is to review, from the paths of a step's edits. */
export function describeEdits(paths: string[]): string {
  return paths.map((path) => (path === NO_FILE ? "its effect on test results" : path)).join(", ");
}

export function mostSerious(findings: Finding[]): Finding["kind"] {
  return (
    SEVERITY_ORDER.find((kind) => findings.some((finding) => finding.kind === kind)) ?? "changed"
  );
}

/**
 * The test edits that wait for review. Removed, skipped and loosened tests come first. Those of a
 * rejected step wait again only once its follow-up has landed or failed.
 */
export function waitingEdits(state: RunState): LandedEdit[] {
  const rank = (edit: LandedEdit) => SEVERITY_ORDER.indexOf(mostSerious(edit.findings));
  return state.edits
    .filter(
      ({ status, landing }) => status === "review" && !isBeingRedone(recordOf(state, landing.step)),
    )
    .sort((a, b) => rank(a) - rank(b));
}

/**
 * The landings that are unproved or doubted though proof was required, and that nobody has
 * approved. A step's follow-up commit is judged anew, and takes the place of its earlier landing.
 */
export function waitingUnproved(state: RunState): Landing[] {
  return state.landings.filter((landing) => {
    const record = recordOf(state, landing.step);
    return (
      landing.proofReview === "waiting" && record.landing === landing && !isBeingRedone(record)
    );
  });
}

/** All that there is to review in one step. A person sees and approves it as one item. */
export interface StepReview {
  step: string;
  title: string;
  /** A candidate that lands only if a person approves it. */
  held: { attempt: Attempt; refusal: Refusal } | null;
  edits: LandedEdit[];
  /** The step's latest landing, which holds its proof and doubts. */
  landing: Landing | null;
  /** Proof is required, and `landing` is unproved or doubted. */
  lacksProof: boolean;
}

export type ReviewKind = "held" | Finding["kind"] | "unproved" | "doubted";

/** The steps that wait for review, the most serious first. */
export function waitingReviews(state: RunState): StepReview[] {
  const reviews = new Map<string, StepReview>();
  const reviewOf = (step: string, title: string) => {
    const review = reviews.get(step) ?? emptyReview(step, title, recordOf(state, step).landing);
    reviews.set(step, review);
    return review;
  };
  for (const { id, title } of stepsIn(state, "input-required")) {
    const { waiting } = recordOf(state, id);
    if (waiting?.for === "test-change") reviewOf(id, title).held = waiting;
  }
  for (const edit of waitingEdits(state))
    reviewOf(edit.landing.step, edit.landing.title).edits.push(edit);
  for (const { step, title } of waitingUnproved(state)) reviewOf(step, title).lacksProof = true;
  return [...reviews.values()];
}

/** The completed steps that have doubts but wait for nothing. */
export function doubtedSteps(state: RunState): StepReview[] {
  const waiting = new Set(waitingReviews(state).map(({ step }) => step));
  return stepsIn(state, "completed").flatMap(({ id, title }) => {
    const { landing } = recordOf(state, id);
    const isListed = landing?.doubts?.length && !landing.proofReview && !waiting.has(id);
    return isListed ? emptyReview(id, title, landing) : [];
  });
}

function emptyReview(step: string, title: string, landing: Landing | null): StepReview {
  return { step, title, held: null, edits: [], landing, lacksProof: false };
}

/** The most serious thing in a step's review. */
export function kindOf({ held, edits, landing }: StepReview): ReviewKind {
  if (held) return "held";
  if (edits.length > 0) return mostSerious(edits.flatMap(({ findings }) => findings));
  return landing?.proofReview === "waiting" && proofOf(landing) === "none" ? "unproved" : "doubted";
}

export function reviewedFiles({ held, edits, landing }: StepReview): string[] {
  const edited = [...(held?.refusal.files ?? []), ...edits.map(({ path }) => path)];
  return held || edits.length > 0 ? [...new Set(edited)] : (landing?.files ?? []);
}

/**
 * What proctor found in a step, a line for each finding. One that several files share is said once.
 */
export function findingsOf({ held, edits, landing }: StepReview): string[] {
  const files = new Map<string, Set<string>>();
  for (const { path, findings } of edits) {
    for (const { text } of findings) files.set(text, (files.get(text) ?? new Set()).add(path));
  }
  const inFiles = [...files].map(([text, paths]) =>
    paths.has(NO_FILE) ? text : `${few([...paths], 10).join(", ")}: ${text}`,
  );
  const isUnproved = landing && proofOf(landing) === "none" && !landing.proofPending;
  return [
    ...(held ? [held.refusal.reason] : []),
    ...inFiles,
    ...(isUnproved && !held ? [`It is unproved. ${landing.proofNote ?? ""}`.trim()] : []),
    ...(landing?.doubts ?? []).map(doubtText),
  ];
}

/** What the step's agents said about their test edits, and about the lack of proof. */
export function agentsReasons(state: RunState, review: StepReview): string[] {
  const { step, held, edits, landing, lacksProof } = review;
  const reportOf = ({ attempt }: Landing) => recordOf(state, step).attempts[attempt - 1]?.report;
  const reasons = [
    held?.attempt.report.test_change,
    ...edits.map((edit) => reportOf(edit.landing)?.test_change),
    lacksProof && landing && reportOf(landing)?.unprovable,
  ];
  return [...new Set(reasons.flatMap((reason) => reason || []))];
}

/** The steps that landed after `step` did, and so were built and verified on top of it. */
export function builtOn({ landings }: RunState, step: Step): string[] {
  const first = landings.findIndex((landing) => landing.step === step.id);
  return first < 0
    ? []
    : [...new Set(landings.slice(first).map((landing) => landing.step))].slice(1);
}
