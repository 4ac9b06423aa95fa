// Decides whether verified candidates may wait in the merge queue, so that they land as one batch.
import type { Situation } from "./next-action.ts";
import { recordOf } from "./state.ts";
import { stepState } from "./step-state.ts";

/** Whether some step is being worked on that has yet to join the queue. */
export function isMoreComing({ running }: Situation, queued: string[]): boolean {
  return running.size > queued.length;
}

/**
 * Waiting saves runs of the neighbours' checks, and must never cost an agent's or a person's time.
 * `queued` are the ids of the steps in the queue.
 */
export function mayHoldCandidates(situation: Situation, queued: string[]): boolean {
  const { state, schedule, settings, running, slotsTaken } = situation;
  if (
    !isMoreComing(situation, queued) ||
    queued.some((step) => recordOf(state, step).open?.byPerson)
  )
    return false;
  if (slotsTaken >= settings.jobs) return true;
  // A step that could have the free job, and has not started, may be waiting for the queue to empty.
  for (const step of schedule.unblocked) {
    if (!running.has(step.id) && stepState(step, recordOf(state, step.id)) === "pending")
      return false;
  }
  return !schedule.waitsOnlyFor(queued);
}
