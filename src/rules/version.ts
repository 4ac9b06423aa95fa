// Versions of a run and of its steps. A view sends back the version that it showed, so that an act
// is refused if it would fall on something that the person has not seen. Spend, output and the
// clock are left out, since they change all the time and decide nothing.
import { UserError } from "../errors.ts";
import { digest } from "../text/hash.ts";
import { waitingReviews } from "./review.ts";
import { landingId, type RunState, recordOf } from "./state.ts";
import { reviewKeys } from "./steering/approvals.ts";

/**
 * The version for acts on the whole run. The tip counts only once the run has stopped, or a busy
 * run could never be canceled.
 */
export function runVersion(state: RunState): string {
  const { epoch, supervisor, tip, ending, canceled, corrections, followUps } = state;
  const stopped = supervisor ? null : [tip, ending?.state, followUps.length];
  return digest(epoch, stopped, canceled, corrections.length);
}

/** Returns a function that gives the version for acts on one step. */
export function stepVersions(state: RunState): (step: string) => string {
  const steps = new Map(state.plan.steps.map((step) => [step.id, step]));
  const reviews = new Map(waitingReviews(state).map((one) => [one.step, reviewKeys(one)]));
  return (id) => {
    const step = steps.get(id);
    const { outcome, waiting, attempts, notes, landing, takeover, approved } = recordOf(state, id);
    return digest(
      [step?.fingerprint, step?.done, approved, notes.length],
      [outcome?.state, waiting?.for, attempts.length, attempts.at(-1)?.end?.as, takeover?.path],
      [landing && landingId(landing), reviews.get(id)],
    );
  };
}

/**
 * Throws if `what` is no longer at the version that was `shown`. A caller that showed nothing, such
 * as a command, names no version and is never refused. Call it under the lock of the write.
 */
export function requireVersion(what: string, shown: string | undefined, current: string): void {
  if (shown !== undefined && shown !== current)
    throw new UserError(
      `Nothing was done, because ${what} has changed since it was shown. Look again.`,
    );
}
