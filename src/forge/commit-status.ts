// The commit status that proctor sets on a run's branch, which a protected branch can require.
import { landedText, tallyProof } from "../rules/proof-summary.ts";
import type { RunStatus } from "../rules/status.ts";
import type { CommitStatus } from "./forge.ts";

export const STATUS_NAME = "proctor";

export const WORKING: CommitStatus = {
  name: STATUS_NAME,
  state: "pending",
  description: "The run is under way.",
};

/** A run is `completed` only once every lasting check has passed on its very tip. */
const STATES: Record<RunStatus["state"], [CommitStatus["state"], string]> = {
  completed: ["passed", "Verified on this commit"],
  running: ["pending", "The run is under way"],
  interrupted: ["pending", "The run has not finished"],
  "input-required": ["pending", "The run waits for a person"],
  failed: ["failed", "The run failed"],
  canceled: ["failed", "The run was canceled"],
};

/** The status of `run.tip`, and of no other commit. It quotes nothing from a plan or an agent. */
export function tipStatus(run: RunStatus): CommitStatus {
  const [state, words] = STATES[run.state];
  const landed = run.steps.filter((step) => step.state === "completed");
  const description = `${words}: ${landedText(tallyProof(landed), run.steps.length)}.`;
  return { name: STATUS_NAME, state, description };
}
