import { refusalForAll } from "../checks.ts";
import { type CommitGate, PASSED } from "./gate.ts";

/** The checks that the plan gives the step must pass, as must any that the step broke earlier. */
export const ownChecksGate: CommitGate = {
  judges: "commit",
  checks: (_, { candidate }) => candidate.checks,
  async judge({ outcomes }) {
    const [failure, ...others] = outcomes.filter(({ passed }) => !passed);
    return failure ? { refusal: refusalForAll(failure, others) } : PASSED;
  },
};
