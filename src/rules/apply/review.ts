import type { Recorded, ReviewFact } from "../facts.ts";
import type { RunState } from "../state.ts";

export function applyReviewFact(state: RunState, fact: Recorded<ReviewFact>): void {
  const ids = new Set(fact.edits);
  for (const edit of state.edits.filter(({ id }) => ids.has(id))) {
    switch (fact.type) {
      case "review.raised": {
        const text = `With the original put back, \`${fact.check}\` fails on the final tip.`;
        edit.findings = [...edit.findings, { kind: "changed", text }];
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
        state.ending = null;
        break;
      default:
        fact satisfies never;
    }
  }
}
