import type { Check } from "../../plan/plan.ts";
import { type CommitGate, PASSED } from "./gate.ts";

const DO_NOTHING: Check = { kind: "command", command: ":" };

/**
 * Set-up, such as `npm ci`, must work on the commit, because the next step starts from it. Running
 * any command shows that, so this gate has work only when no check ran a command.
 */
export const setupGate: CommitGate = {
  judges: "commit",
  async judge({ tools, staged: { commit, parent }, allOutcomes, signal }) {
    if (commit === parent || allOutcomes.some(({ exitCode }) => exitCode !== null)) return PASSED;
    const { passed, fault, output } = await tools.checks.confirm(commit, DO_NOTHING, signal);
    if (passed) return PASSED;
    return { refusal: { kind: "check", reason: `Checks ${fault}.`, detail: output } };
  },
};
