// Reads steps for the dialects in which a step is a list item with a checkbox.
import type { DraftPlan, IdReference } from "./draft.ts";
import { sourceOf, without } from "./markdown/document.ts";
import type { Box, DocumentOutline } from "./markdown/outline.ts";
import { refuseMarks } from "./marks.ts";
import { groupsWithNarrative } from "./narrative.ts";
import { assignBarriers, type RankedStep } from "./order.ts";
import type { Problems } from "./problems.ts";
import { readStep } from "./step.ts";
import { titleOf } from "./step-text.ts";

interface BoxTask extends Pick<RankedStep, "batch"> {
  box: Box;
  label?: string;
  after?: IdReference[];
}

/**
 * Builds a draft plan from checkbox tasks. `parents` maps a subtask to the task that contains it,
 * whose text becomes the subtask's background.
 */
export function readBoxes(
  outline: DocumentOutline,
  tasks: BoxTask[],
  problems: Problems,
  parents = new Map<Box, Box | undefined>(),
): DraftPlan {
  const { document } = outline;
  const stepItems = new Set(tasks.map(({ box }) => box.item));
  const stepBlocks = new Set([
    ...stepItems,
    ...[...parents.values()].flatMap((parent) => parent?.item ?? []),
  ]);
  const sections = tasks.map(({ box }) => box.section);
  const groups = groupsWithNarrative(outline, stepBlocks, sections, problems);

  const parentGroups = new Map<Box, number>();
  const groupOf = (box: Box): number => {
    const parent = parents.get(box);
    if (!parent) return box.section;
    const known = parentGroups.get(parent);
    if (known !== undefined) return known;
    const own = without(parent.item, stepBlocks);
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
    const step = readStep(document, [without(box.item, stepBlocks)], groupOf(box), problems);
    return step ? { step: { ...step, label, after: [...step.after, ...after] }, batch } : [];
  });
  return {
    steps: queue.map(({ step }) => step),
    groups,
    barriers: assignBarriers(queue),
    checks: [],
  };
}
