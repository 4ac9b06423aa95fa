// Decides whether a plan file still holds the plan that its last run used. People often reuse one
// file for their next piece of work.
import type { Plan, Step } from "../plan/plan.ts";
import { type RunState, recordOf } from "./state.ts";

export type PlanMatch =
  | { is: "same" }
  | { is: "new" }
  | {
      is: "unclear";
      /** The completed steps that the plan no longer holds as they were. */
      missing: string[];
    };

export function matchPlan(state: RunState, plan: Plan, merged: boolean): PlanMatch {
  const completed = state.filePlan.steps.filter(
    ({ id }) => recordOf(state, id).outcome?.state === "completed",
  );
  const unchanged = unchangedIn(plan);
  const missing = completed.filter((step) => !unchanged(step)).map(({ id }) => id);
  if (missing.length === 0) return { is: "same" };

  const ids = new Set(state.filePlan.steps.map(({ id }) => id));
  const hasNewSteps = plan.steps.some(({ id }) => !ids.has(id));
  const retitled = titleOf(plan) !== titleOf(state.filePlan);
  if (merged) {
    // A new run would repeat the completed steps that are still in the file, and the old run would
    // skip them. If there are none, a new run is safe.
    const repeated = completed.some((step) => unchanged(step)?.done === false);
    return !repeated || (retitled && hasNewSteps) ? { is: "new" } : { is: "unclear", missing };
  }
  // Steps may be reworded, added and removed between runs, so such edits alone do not make this a
  // different plan from that of an unmerged run.
  const sharesNothing = completed.length > 1 && !state.filePlan.steps.some(unchanged);
  return hasNewSteps && (retitled || sharesNothing) ? { is: "unclear", missing } : { is: "same" };
}

/** Finds a step in `plan`, if it is there with the same words. */
export function unchangedIn(plan: Plan): (step: Step) => Step | undefined {
  const steps = new Map(plan.steps.map((step) => [step.id, step]));
  return ({ id, fingerprint }) =>
    steps.get(id)?.fingerprint === fingerprint ? steps.get(id) : undefined;
}

export function titleOf({ groups }: Plan): string | undefined {
  return groups.find(({ title }) => title)?.title;
}
