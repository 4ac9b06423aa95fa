// The test edits that wait for a person's review, most serious first.
import type { Step } from "../plan/plan.ts";
import type { LandedEdit, RunState } from "./state.ts";
import type { Finding } from "./verification.ts";

const GRAVITY: Finding["kind"][] = ["removed", "skipped", "loosened", "changed"];

export function mostSerious(findings: Finding[]): Finding["kind"] {
  return GRAVITY.find((kind) => findings.some((finding) => finding.kind === kind)) ?? "changed";
}

/** The test edits that wait for review. Removed, skipped and loosened tests come first. */
export function waitingEdits({ edits }: RunState): LandedEdit[] {
  const rank = (edit: LandedEdit) => GRAVITY.indexOf(mostSerious(edit.findings));
  return edits.filter(({ status }) => status === "review").sort((a, b) => rank(a) - rank(b));
}

/** The steps that landed after `step` did, and so were built and verified on top of it. */
export function builtOn({ landings }: RunState, step: Step): string[] {
  const first = landings.findIndex((landing) => landing.step === step.id);
  return first < 0
    ? []
    : [...new Set(landings.slice(first).map((landing) => landing.step))].slice(1);
}
