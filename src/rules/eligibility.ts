// Steps that must not share an agent, such as a change and its review.
import type { Plan, Step } from "../plan/plan.ts";
import { type RunState, recordOf } from "./state.ts";

const rivalries = new WeakMap<Plan, Map<string, Step[]>>();

/**
 * The steps that must have a different agent from `step`. The rule holds both ways, since either
 * step may start first.
 */
export function mustDifferFrom(plan: Plan, step: Step): Step[] {
  const known = rivalries.get(plan) ?? pairUp(plan);
  rivalries.set(plan, known);
  return known.get(step.id) ?? [];
}

function pairUp({ steps }: Plan): Map<string, Step[]> {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const rivals = new Map<string, Step[]>();
  const add = (step: Step, rival: Step) =>
    rivals.get(step.id)?.push(rival) ?? rivals.set(step.id, [rival]);
  for (const step of steps) {
    for (const other of step.differentFrom.flatMap((id) => byId.get(id) ?? [])) {
      add(step, other);
      add(other, step);
    }
  }
  return rivals;
}

/**
 * Every agent that has contributed to a step. Earlier attempts count, because a retry starts from
 * their edits.
 */
export function agentsOf(state: RunState, step: Step): string[] {
  return recordOf(state, step.id).attempts.flatMap(({ agent, work, end }) =>
    work || end?.as !== "dropped" ? agent : [],
  );
}
