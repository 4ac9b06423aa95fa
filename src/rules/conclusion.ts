import { count, oneLine } from "../text/clip.ts";
import { checkId, finalChecks } from "./checks.ts";
import type { Ending } from "./facts.ts";
import { waitingEdits, waitingUnproved } from "./review.ts";
import { type RunState, recordOf } from "./state.ts";
import { stepsIn, waitingReason } from "./step-state.ts";

/**
 * How a run ends when nothing more can move. `obstacle` is whatever stopped it that no step's state
 * shows, such as a cap or a red final check.
 */
export function provisionalEnding(state: RunState, obstacle: Ending | null): Ending {
  if (state.canceled) return { state: "canceled", reason: "The run was canceled." };
  if (obstacle?.state === "interrupted" || obstacle?.state === "failed") return obstacle;

  const [failed, ...alsoFailed] = stepsIn(state, "failed");
  if (failed) {
    const why = oneLine(recordOf(state, failed.id).outcome?.reason ?? "", 500);
    const reason = `Step ${failed.id} failed${others(alsoFailed)}. ${why}`;
    return { state: "failed", reason, step: failed.id };
  }
  if (obstacle) return obstacle;

  const waits = whatWaits(state);
  const [waiting] = stepsIn(state, "input-required");
  if (waits)
    return { state: "input-required", reason: waits, ...(waiting && { step: waiting.id }) };
  const [canceled, ...alsoCanceled] = stepsIn(state, "canceled");
  if (canceled)
    return {
      state: "canceled",
      reason: `Step ${canceled.id} was canceled${others(alsoCanceled)}.`,
    };
  return { state: "completed", reason: null };
}

/**
 * How the run ends. It is `completed` only if no step is left and the final sweep passed on this
 * very tip.
 */
export function conclude(state: RunState, obstacle: Ending | null): Ending {
  const ending = provisionalEnding(state, obstacle);
  if (ending.state !== "completed") return ending;
  const [left, ...alsoLeft] = stepsIn(state, "pending", "working");
  if (left)
    return {
      state: "failed",
      reason: `Step ${left.id} was not done${others(alsoLeft)}; run the plan again.`,
    };
  if (isSwept(state)) return ending;
  return {
    state: "failed",
    reason: "The final tip has not passed all of its checks; run the plan again.",
  };
}

function isSwept(state: RunState): boolean {
  const passed = new Set(state.swept?.checks);
  return (
    state.swept?.tip === state.tip &&
    finalChecks(state).every((check) => passed.has(checkId(check)))
  );
}

/** One sentence on what is waiting for a person's answer or approval, or null if nothing is. */
export function whatWaits(state: RunState): string | null {
  const [waiting, ...alsoWaiting] = stepsIn(state, "input-required");
  if (waiting) {
    const why = oneLine(waitingReason(recordOf(state, waiting.id)) ?? "", 500);
    return `Step ${waiting.id} waits for a person${others(alsoWaiting)}. ${why}`;
  }
  const edits = waitingEdits(state);
  const unproved = waitingUnproved(state);
  const toReview = [
    ...(edits.length > 0 ? [`${count(edits.length, "edit")} to tests`] : []),
    ...(unproved.length > 0 ? [count(unproved.length, "unproved or doubted step")] : []),
  ];
  return toReview.length > 0 ? `A person must review ${toReview.join(" and ")}.` : null;
}

function others(steps: unknown[]): string {
  return steps.length > 0 ? ` (and ${count(steps.length, "other")})` : "";
}
