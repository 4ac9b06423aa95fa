import type { Recorded, ReviewFact } from "../facts.ts";
import { landingId, type RunState } from "../state.ts";

export function applyReviewFact(state: RunState, fact: Recorded<ReviewFact>): void {
  if (fact.type === "review.shown") {
    state.reviewShown = true;
    for (const { waiting } of state.records.values()) {
      if (waiting?.for === "test-change" && fact.held.includes(waiting.attempt.serial))
        waiting.shown = true;
    }
  }
  const unproved = new Set(fact.unproved);
  for (const landing of state.landings.filter((each) => unproved.has(landingId(each)))) {
    if (fact.type === "review.shown") landing.proofShown = true;
    if (fact.type === "review.approved") {
      landing.proofReview = "approved";
      state.ending = null;
    }
  }
  const ids = new Set(fact.edits);
  for (const edit of state.edits.filter(({ id }) => ids.has(id))) {
    switch (fact.type) {
      case "review.raised": {
        const text = `With the original put back, \`${fact.check}\` fails on the final tip.`;
        edit.findings = [...edit.findings, { kind: "changed", text, check: fact.check }];
        edit.status = fact.listOnly ? "listed" : "review";
        edit.shown = false;
        break;
      }
      case "review.cleared":
        edit.status = "harmless";
        edit.findings = [];
        break;
      case "review.shown":
        edit.shown = true;
        break;
      case "review.approved":
        edit.status = "allowed";
        edit.approved = true;
        state.ending = null;
        break;
      default:
        fact satisfies never;
    }
  }
}
