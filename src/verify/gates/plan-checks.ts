import type { CommitGate } from "./gate.ts";

/** The plan-wide checks must pass, unless `Suite` finds that the step is not why they fail. */
export const planChecksGate: CommitGate = {
  judges: "commit",
  checks: (tools) => tools.planChecks,
  async judge({ tools, staged, outcomes, signal }) {
    const failures = outcomes.filter(({ passed }) => !passed);
    const state = await tools.suite.assess(staged, failures, signal);
    return "refusal" in state ? state : { passed: { red: state.red, owedTests: state.owedTests } };
  },
};
