// Proctor's own grammar: headings are groups, and the items of their lists are steps.
import type { DraftPlan, MarkdownDialect } from "../draft.ts";
import type { MarkdownBlock } from "../markdown/commonmark.ts";
import { type MarkdownDocument, sourceOf } from "../markdown/document.ts";
import { itemsIn, type Section } from "../markdown/outline.ts";
import { holdsMarks, refuseMarks } from "../marks.ts";
import type { Problems } from "../problems.ts";
import { readStep } from "../step.ts";
import { titleOf } from "../step-text.ts";

export const native: MarkdownDialect = {
  name: "native",
  expectedForm:
    'write each as a list item, like "1. Add the parser `accept: npm test`", under a heading that has no subheadings',
  recognises: ({ document }) => holdsMarks(itemsIn(document.blocks)),
  stepsIn: ({ sections }) =>
    sections.flatMap(({ hasSubsections, blocks }) => (hasSubsections ? [] : itemsIn(blocks))),

  read({ document, sections }, problems) {
    const draft: DraftPlan = { steps: [], groups: [], barriers: [], checks: [] };
    for (const [group, section] of sections.entries()) {
      if (section.heading) refuseMarks(document, section.heading, "it is in a heading", problems);
      const narrative: string[] = [];
      for (const [index, block] of section.blocks.entries()) {
        if (block.type === "list" && !section.hasSubsections) {
          warnOfShallowIndent(section.blocks[index - 1], block, problems);
          addSteps(draft, document, block, group, problems);
        } else if (block.type !== "thematic_break") {
          checkNarrative(document, section, block, problems);
          narrative.push(sourceOf(document, block));
        }
      }
      const title = titleOf(section.heading?.content ?? "");
      draft.groups.push({ title, parent: section.parent, narrative: narrative.join("\n\n") });
    }
    // No step waits for the last barrier.
    draft.barriers.pop();
    return draft;
  },
};

/**
 * Adds a list's steps, each waiting for the latest barrier. A numbered list adds a barrier for each
 * step, and a bulleted list adds one for all of its steps.
 */
function addSteps(
  draft: DraftPlan,
  document: MarkdownDocument,
  list: MarkdownBlock,
  group: number,
  problems: Problems,
): void {
  const { steps, barriers } = draft;
  const parallel: number[] = [];
  for (const item of list.children) {
    const step = readStep(document, [item], group, problems);
    if (!step) continue;
    step.barrier = barriers.length > 0 ? barriers.length - 1 : null;
    if (list.ordered) barriers.push([steps.length]);
    else parallel.push(steps.length);
    steps.push(step);
  }
  if (parallel.length > 0) barriers.push(parallel);
}

function checkNarrative(
  document: MarkdownDocument,
  section: Section,
  block: MarkdownBlock,
  problems: Problems,
): void {
  const place = section.heading
    ? "under a heading that has subheadings"
    : "before the first heading";
  if (block.type === "list")
    problems.warn(block.line, `this list is ${place}, so it is narrative, not steps`);
  refuseMarks(
    document,
    block,
    block.type === "list" ? `its list is ${place}` : "it is not in a list item",
    problems,
  );
}

function warnOfShallowIndent(
  previous: MarkdownBlock | undefined,
  list: MarkdownBlock,
  problems: Problems,
): void {
  if (previous?.type !== "list" || list.column <= previous.column) return;
  problems.warn(
    list.line,
    "this list is indented too little to belong to the step above, so its items are steps",
  );
}
