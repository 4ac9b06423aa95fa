// Which steps cannot start until a person has dealt with an earlier one.
import { type RunState, recordOf } from "./state.ts";
import { stepState } from "./step-state.ts";

export interface HoldUp {
  step: string;
  state: "failed" | "canceled" | "input-required";
}

/** By step, the nearest step before it that has failed, was canceled or waits for a person. */
export function holdUps(run: RunState): Map<string, HoldUp> {
  const { steps, barriers } = run.plan;
  const queue = steps.flatMap((step): [string | number, HoldUp][] => {
    const state = stepState(step, recordOf(run, step.id));
    const isStuck = state === "failed" || state === "canceled" || state === "input-required";
    return isStuck ? [[step.id, { step: step.id, state }]] : [];
  });
  if (queue.length === 0) return new Map();

  // A barrier is a node of its own, named by its index, so that a wide plan has few edges.
  const dependents = new Map<string | number, (string | number)[]>();
  const link = (from: string | number, to: string | number) => {
    if (!dependents.get(from)?.push(to)) dependents.set(from, [to]);
  };
  for (const [index, ids] of barriers.entries()) for (const id of ids) link(id, index);
  for (const { id, barrier, after } of steps) {
    if (barrier !== null) link(barrier, id);
    for (const earlier of after) link(earlier, id);
  }

  const held = new Map<string, HoldUp>();
  const seen = new Set(queue.map(([node]) => node));
  for (const [node, cause] of queue) {
    for (const next of dependents.get(node) ?? []) {
      if (seen.has(next)) continue;
      seen.add(next);
      if (typeof next === "string") held.set(next, cause);
      queue.push([next, cause]);
    }
  }
  return held;
}
