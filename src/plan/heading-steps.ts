// Reads steps for the dialects in which a step is a numbered heading and its section.

import type { StepDirective } from "./directives.ts";
import type { DraftPlan, DraftStep } from "./draft.ts";
import { boxIn, tickBox } from "./markdown/boxes.ts";
import type { MarkdownBlock } from "./markdown/commonmark.ts";
import { type Box, type DocumentOutline, enclosing } from "./markdown/outline.ts";
import { groupsWithNarrative } from "./narrative.ts";
import { assignBarriers } from "./order.ts";
import type { Problems } from "./problems.ts";
import { insertion } from "./source.ts";
import { readStep } from "./step.ts";

const DONE_MARK = /✅\uFE0F?|[[(](?:done|completed?)[\])]/giu;
const NUMBERED = /^[*_~\s]*([a-z]+)\s*#?(\d+(?:\.\d+)*[a-z]?)/i;

export interface HeadingTask {
  heading: MarkdownBlock;
  /** The heading's word and number, such as `task-2`. */
  label: string;
  /** The index of the section that contains this task's section. */
  group: number;
  /** The blocks under the heading, except those of tasks nested in it. */
  body: MarkdownBlock[];
  boxes: Box[];
}

/**
 * Finds the headings that start with one of `words` and a number. A heading inside another task's
 * section counts only if `nested` is set.
 */
export function headingTasks(
  outline: DocumentOutline,
  words: string[],
  options: { nested: boolean },
): HeadingTask[] {
  const labelOf = ({ level, content }: MarkdownBlock) => {
    const [, word = "", number] = NUMBERED.exec(content.replace(DONE_MARK, "")) ?? [];
    return level >= 2 && level <= 4 && words.includes(word.toLowerCase())
      ? `${word}-${number}`.toLowerCase()
      : "";
  };
  return labelledTasks(outline, labelOf, options);
}

/** A heading's text from its first letter or digit on, without emphasis or a mark that it is done. */
export function wordsOf({ content }: MarkdownBlock): string {
  return content
    .slice(0, 200)
    .normalize()
    .replace(DONE_MARK, "")
    .replace(/[*`~\\]|__|^\[[ xX]\]/g, "")
    .replace(/\s+/g, " ")
    .replace(/^[^\p{L}\p{N}]+/u, "");
}

/** Finds the headings to which `labelOf` gives a label. */
export function labelledTasks(
  outline: DocumentOutline,
  labelOf: (heading: MarkdownBlock) => string,
  { nested }: { nested: boolean },
): HeadingTask[] {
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

interface HeadingOptions {
  /** Returns the checks that the dialect writes in its own syntax, as directives. */
  implied?: (task: HeadingTask) => StepDirective[];
  amend?: (step: DraftStep, task: HeadingTask) => void;
}

/**
 * Builds a draft plan whose tasks run one at a time. A task is done if it has checkboxes and all
 * are ticked.
 */
export function readHeadings(
  outline: DocumentOutline,
  tasks: HeadingTask[],
  problems: Problems,
  { implied, amend }: HeadingOptions = {},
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
  const stepBlocks = new Set(tasks.flatMap(({ heading, body }) => [heading, ...body]));
  const sections = tasks.map((task) => task.group);
  const groups = groupsWithNarrative(outline, stepBlocks, sections, problems);
  return { steps, groups, barriers: assignBarriers(steps.map((step) => ({ step }))), checks: [] };
}

/** Like `readHeadings`, for dialects in which a mark in its heading also makes a task done. */
export function readMarkedHeadings(
  outline: DocumentOutline,
  tasks: HeadingTask[],
  problems: Problems,
): DraftPlan {
  return readHeadings(outline, tasks, problems, { amend: markInHeading });
}

export function markInHeading(step: DraftStep, { heading }: HeadingTask): void {
  const box = boxIn(heading);
  step.done ||= Boolean(box?.ticked) || heading.content.search(DONE_MARK) >= 0;
  step.tick = (source) => {
    const { start, text } = source.line(heading.line);
    if (box) {
      const [open, close] = [text.indexOf("["), text.indexOf("]")];
      return [{ start: start + open, end: start + close + 1, text: "[x]" }];
    }
    // Insert right after the heading's text, and so before any closing `#`.
    const words = heading.content.split("\n")[0]?.trim() ?? "";
    const at = text.indexOf(words);
    const end = at < 0 ? text.replace(/[ \t]#+[ \t]*$/, "").trimEnd().length : at + words.length;
    return [insertion(start + end, " (done)")];
  };
}
