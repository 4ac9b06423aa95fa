// What has landed and waits for a person's review: test edits, and steps that lack proof.
import type { Step } from "../plan/plan.ts";
import type { LandedEdit, Landing, RunState } from "./state.ts";
import type { Finding } from "./verification.ts";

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

/** The test edits that wait for review. Removed, skipped and loosened tests come first. */
export function waitingEdits({ edits }: RunState): LandedEdit[] {
  const rank = (edit: LandedEdit) => SEVERITY_ORDER.indexOf(mostSerious(edit.findings));
  return edits.filter(({ status }) => status === "review").sort((a, b) => rank(a) - rank(b));
}

/**
 * The landings that are unproved or doubted though proof was required, and that nobody has
 * approved. A step's follow-up commit is judged anew, and takes the place of its earlier landing.
 */
export function waitingUnproved({ landings, records }: RunState): Landing[] {
  return landings.filter(
    (landing) =>
      landing.proofReview === "waiting" && records.get(landing.step)?.landing === landing,
  );
}

/** The steps that landed after `step` did, and so were built and verified on top of it. */
export function builtOn({ landings }: RunState, step: Step): string[] {
  const first = landings.findIndex((landing) => landing.step === step.id);
  return first < 0
    ? []
    : [...new Set(landings.slice(first).map((landing) => landing.step))].slice(1);
}
