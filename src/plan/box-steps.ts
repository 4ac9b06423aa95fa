// What the dialects share in which a step is a list item with a box.
import type { DraftPlan, Mention } from "./draft.ts";
import { sourceOf, without } from "./markdown/document.ts";
import type { Box, Outline } from "./markdown/outline.ts";
import { refuseMarks } from "./marks.ts";
import { groupsAround } from "./narrative.ts";
import { lineUp, type Queued } from "./order.ts";
import type { Problems } from "./problems.ts";
import { readStep } from "./step.ts";
import { titleOf } from "./words.ts";

interface BoxTask extends Pick<Queued, "batch"> {
  box: Box;
  label?: string;
  after?: Mention[];
}

/** `parents` gives the box that a box is a part of, whose text becomes its background. */
export function readBoxes(
  outline: Outline,
  tasks: BoxTask[],
  problems: Problems,
  parents = new Map<Box, Box | undefined>(),
): DraftPlan {
  const { document } = outline;
  const stepItems = new Set(tasks.map(({ box }) => box.item));
  const taken = new Set([
    ...stepItems,
    ...[...parents.values()].flatMap((parent) => parent?.item ?? []),
  ]);
  const sections = tasks.map(({ box }) => box.section);
  const groups = groupsAround(outline, taken, sections, problems);

  const parentGroups = new Map<Box, number>();
  const groupOf = (box: Box): number => {
    const parent = parents.get(box);
    if (!parent) return box.section;
    const known = parentGroups.get(parent);
    if (known !== undefined) return known;
    const own = without(parent.item, taken);
    if (!stepItems.has(parent.item))
      refuseMarks(document, own, "a task with subtasks is not a step", problems);
    const group = {
      title: titleOf(parent.text),
      parent: groupOf(parent),
      narrative: sourceOf(document, own),
    };
    parentGroups.set(parent, groups.length);
    return groups.push(group) - 1;
  };

  const queue = tasks.flatMap(({ box, label = null, after = [], batch }) => {
    const step = readStep(document, [without(box.item, taken)], groupOf(box), problems);
    return step ? { step: { ...step, label, after: [...step.after, ...after] }, batch } : [];
  });
  return { steps: queue.map(({ step }) => step), groups, barriers: lineUp(queue), checks: [] };
}
