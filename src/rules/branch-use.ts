// How a run stops when a person's use of its branch leaves it nothing else to do.
import type { Ending } from "./facts.ts";

/** A person has the run's branch checked out, or has added commits to it since the run started. */
export type BranchUse = "checked-out" | "committed-on";

/**
 * A run cannot tell a person's commit from one that an agent made in the person's checkout, and
 * such a commit passes no guard. So only a new start, which a person asks for, builds on it.
 */
export function endingFor(use: BranchUse, branch: string): Ending {
  const reason =
    use === "checked-out"
      ? `${branch} is checked out, so verified work could not land. Switch away and run the plan again, which lands it with no new attempt.`
      : `Somebody committed on ${branch} while the run was up. If that was you, run the plan again, which builds on those commits and loses no work.`;
  return { state: "input-required", reason };
}
