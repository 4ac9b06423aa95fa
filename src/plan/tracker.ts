// Orders the tasks of a tracker, which name the tasks that they wait for and the one they are part of.
import type { DraftStep } from "./draft.ts";
import { idKey } from "./ids.ts";
import type { RankedStep } from "./order.ts";
import { cite, type Problems } from "./problems.ts";

export interface TrackedTask extends RankedStep {
  /** The id of the task that this one is a part of. */
  parent?: string;
}

/**
 * Makes a parent wait for its parts, and a part for what its parent waits for. Trackers archive
 * finished tasks, so a dependency that is not in the plan gets a warning and not an error. `keyOf`
 * gives the form in which the tracker compares ids.
 */
export function linkTasks(tasks: TrackedTask[], problems: Problems, keyOf = idKey): RankedStep[] {
  const byId = new Map(tasks.map(({ step }) => [keyOf(step.label ?? ""), step]));
  const parentOf = ({ parent }: TrackedTask) => (parent ? byId.get(keyOf(parent)) : undefined);
  const blockers = new Map(tasks.map(({ step }) => [step, new Set<DraftStep>()]));
  const open = tasks.filter(({ step }) => !step.done);
  for (const { step } of open) {
    for (const { id, line } of step.after) {
      const other = byId.get(keyOf(id));
      if (other) blockers.get(step)?.add(other);
      else
        problems.warn(
          line,
          `${step.label} waits for ${cite(id)}, which is not in this plan; make sure that it is done`,
        );
    }
  }

  const parts = open.flatMap((task) => {
    const parent = parentOf(task);
    // A part that waits for its parent has chosen its own order.
    const isOrdered = !parent || parent.done || blockers.get(task.step)?.has(parent);
    return isOrdered ? [] : { part: task.step, parent };
  });
  const parents = new Map(parts.map(({ part, parent }) => [part, parent]));
  for (const { part, parent } of parts) {
    for (const other of blockers.get(parent) ?? [])
      if (parents.get(other) !== parent) blockers.get(part)?.add(other);
  }
  for (const { part, parent } of parts) blockers.get(parent)?.add(part);

  return tasks.map(({ step, rank }) => {
    const after = [...(blockers.get(step) ?? [])].map(({ label }) => ({
      id: label ?? "",
      line: step.line,
      fieldName: "dependencies",
    }));
    return { step: { ...step, after }, rank };
  });
}
