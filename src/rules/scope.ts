// `run --only` and `run --until`: the part of a plan that one start of a run works on.
import type { Plan } from "../plan/plan.ts";
import { count, few } from "../text/clip.ts";

export interface Scope {
  /** `only` is the step alone. `until` is the step and all that come before it in the plan. */
  kind: "only" | "until";
  step: string;
}

/** The ids of the steps that `scope` names, and of all that those wait for. */
export function stepsInScope({ steps, barriers }: Plan, scope: Scope): Set<string> {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const last = steps.findIndex(({ id }) => id === scope.step);
  const named = scope.kind === "only" ? [scope.step] : steps.slice(0, last + 1).map(({ id }) => id);
  const ids = new Set(named);
  const seenBarriers = new Set<number>();
  // Iterating a set also visits what is added to it meanwhile.
  for (const id of ids) {
    const { after = [], barrier = null } = byId.get(id) ?? {};
    for (const earlier of after) ids.add(earlier);
    if (barrier === null || seenBarriers.has(barrier)) continue;
    seenBarriers.add(barrier);
    for (const earlier of barriers[barrier] ?? []) ids.add(earlier);
  }
  return ids;
}

/** Why a run stopped with the steps in `left` undone. */
export function stoppedShort({ kind, step }: Scope, left: string[]): string {
  const steps = `${count(left.length, "step")} ${left.length === 1 ? "is" : "are"} left`;
  return `The run stopped as --${kind} ${step} asked, and ${steps}: ${few(left).join(", ")}.`;
}
