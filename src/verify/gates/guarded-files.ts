import { checkId, distinct } from "../../rules/checks.ts";
import type { GuardedEdit } from "../../rules/verification.ts";
import { tryWithOriginals } from "../candidate-with-originals.ts";
import type { CommitGate } from "./gate.ts";

/**
 * Runs the step's own checks and the plan-wide ones again, with the candidate's edits to tests
 * undone. A failing test that passes only through such an edit is a refusal. Other edits that make
 * a difference land, and wait for a person's review.
 */
export const guardedFilesGate: CommitGate = {
  judges: "commit",
  prefetch({ checks, planChecks }, { candidate, commit, putBack }, signal) {
    const asked = putBack === commit ? [] : distinct([...candidate.checks, ...planChecks]);
    return Promise.all(asked.map((check) => checks.sample(putBack, check, signal)));
  },
  async judge({ tools, candidate, staged, allOutcomes, signal }) {
    const asked = new Set([...candidate.checks, ...tools.planChecks].map(checkId));
    const outcomes = allOutcomes.filter(({ check }) => asked.has(checkId(check)));
    const edits = await tryWithOriginals(tools, staged, outcomes, signal);
    if ("refusal" in edits) return edits;
    return { passed: { edits: tools.testEdits === "allow" ? edits.map(withoutReview) : edits } };
  },
};

function withoutReview(edit: GuardedEdit): GuardedEdit {
  return edit.status === "review" ? { ...edit, status: "listed" } : edit;
}
