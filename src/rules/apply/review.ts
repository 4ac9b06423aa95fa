import type { Recorded, ReviewFact } from "../facts.ts";
import type { RunState } from "../state.ts";

export function applyReviewFact(state: RunState, fact: Recorded<ReviewFact>): void {
  if (fact.type === "review.shown") {
    state.reviewShown = true;
    for (const { waiting } of state.records.values()) {
      if (waiting?.for === "test-change" && fact.held.includes(waiting.attempt.serial))
        waiting.shown = true;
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
