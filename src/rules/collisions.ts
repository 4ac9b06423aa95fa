// Keeps steps whose work has conflicted from racing each other again.
import type { Step } from "../plan/plan.ts";
import { type RunState, recordOf } from "./state.ts";

/** After this many collisions, a step runs with no other beside it, so it cannot collide again. */
const COLLISIONS_BEFORE_RUNNING_ALONE = 2;

export function mustRunAlone(state: RunState, step: string): boolean {
  return recordOf(state, step).collisions.length >= COLLISIONS_BEFORE_RUNNING_ALONE;
}

/** Whether a step that has collided in one of the same files as `step` is being tried again. */
export function wouldRace(state: RunState, step: Step): boolean {
  const files = new Set(recordOf(state, step.id).collisions.flat());
  if (files.size === 0) return false;
  return [...state.openAttempts].some((other) =>
    recordOf(state, other.step).collisions.some((paths) => paths.some((path) => files.has(path))),
  );
}

export function isOneRunningAlone(state: RunState): boolean {
  return [...state.openAttempts].some(({ step }) => mustRunAlone(state, step));
}
