// What the dialects share in which a step is a numbered heading with its section.
import type { Directive } from "./directives.ts";
import type { DraftPlan, DraftStep } from "./draft.ts";
import { tickBox } from "./markdown/boxes.ts";
import type { Block } from "./markdown/commonmark.ts";
import { type Box, enclosing, type Outline } from "./markdown/outline.ts";
import { groupsAround } from "./narrative.ts";
import { lineUp } from "./order.ts";
import type { Problems } from "./problems.ts";
import { readStep } from "./step.ts";

export const DONE_MARK = /✅\uFE0F?|[[(](?:done|completed?)[\])]/giu;
const NUMBERED = /^[*_\s]*([a-z]+)\s*#?(\d+(?:\.\d+)*[a-z]?)/i;

export interface HeadingTask {
  heading: Block;
  /** Such as `task-2`. */
  label: string;
  /** The section that holds its own. */
  group: number;
  /** The rest of its section, apart from the tasks in it. */
  body: Block[];
  boxes: Box[];
}

/** The headings that start with one of `words` and a number. One inside another's section counts only if `nested`. */
export function tasksHeaded(
  outline: Outline,
  words: string[],
  { nested }: { nested: boolean },
): HeadingTask[] {
  const labelOf = ({ level, content }: Block) => {
    const [, word = "", number] = NUMBERED.exec(content.replace(DONE_MARK, "")) ?? [];
    return level >= 2 && level <= 4 && words.includes(word.toLowerCase())
      ? `${word}-${number}`.toLowerCase()
      : "";
  };
  const nearest = enclosing(outline, (heading) => labelOf(heading) !== "");
  const tasks: HeadingTask[] = [];
  const owners: (HeadingTask | undefined)[] = [];
  for (const [index, { heading, parent, blocks }] of outline.sections.entries()) {
    let owner = owners[parent ?? index];
    if (heading && nearest[index] === index && (nested || !owner)) {
      owner = { heading, label: labelOf(heading), group: parent ?? 0, body: [], boxes: [] };
      tasks.push(owner);
    } else if (heading) owner?.body.push(heading);
    for (const block of blocks) if (block.type !== "thematic_break") owner?.body.push(block);
    owners.push(owner);
  }
  for (const box of outline.boxes) owners[box.section]?.boxes.push(box);
  return tasks;
}

interface Particulars {
  /** Checks that the dialect writes in its own way. */
  implied?: (task: HeadingTask) => Directive[];
  amend?: (step: DraftStep, task: HeadingTask) => void;
}

/** The tasks run one at a time, and each is done once it has boxes and all of them are ticked. */
export function readHeadings(
  outline: Outline,
  tasks: HeadingTask[],
  problems: Problems,
  { implied, amend }: Particulars = {},
): DraftPlan {
  const steps = tasks.flatMap((task) => {
    const { heading, label, group, body, boxes } = task;
    const unmarked = { ...heading, content: heading.content.replace(DONE_MARK, "") };
    const step = readStep(outline.document, [unmarked, ...body], group, problems, implied?.(task));
    if (!step) return [];
    step.label = label;
    step.done = boxes.length > 0 && boxes.every((box) => box.ticked);
    step.tick = (source) => boxes.flatMap((box) => tickBox(source, box.leaf));
    amend?.(step, task);
    return step;
  });
  const taken = new Set(tasks.flatMap(({ heading, body }) => [heading, ...body]));
  const sections = tasks.map((task) => task.group);
  const groups = groupsAround(outline, taken, sections, problems);
  return { steps, groups, barriers: lineUp(steps.map((step) => ({ step }))), checks: [] };
}
