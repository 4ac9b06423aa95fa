import { distinct, lastingChecks } from "../../rules/checks.ts";
import { refusalFor } from "../checks.ts";
import { type CommitGate, PASSED } from "./gate.ts";

/**
 * A candidate must not break its neighbours: the steps that landed while its agent worked, and
 * whose code that agent therefore never saw.
 */
export const neighbourChecksGate: CommitGate = {
  judges: "commit",
  checks: ({ planChecks }, { candidate }, ahead) => {
    const landing = ahead.flatMap(({ step }) => lastingChecks(step));
    return distinct([...candidate.neighbourChecks(), ...landing], planChecks);
  },
  async judge({ tools, staged, outcomes, signal }) {
    for (const failure of outcomes.filter(({ passed }) => !passed)) {
      // A check that already fails without this candidate is left for the final sweep to blame.
      if (!(await tools.checks.confirm(staged.parent, failure.check, signal)).passed) continue;
      const why = ". It belongs to a step that landed meanwhile, and passed before this one";
      return { refusal: refusalFor(failure, why) };
    }
    return PASSED;
  },
};
