import type { DraftPlan } from "./draft.ts";
import type { MarkdownBlock } from "./markdown/commonmark.ts";
import { sourceOf, without } from "./markdown/document.ts";
import type { DocumentOutline } from "./markdown/outline.ts";
import { refuseMarks } from "./marks.ts";
import type { Problems } from "./problems.ts";
import { titleOf } from "./step-text.ts";

/**
 * Makes a group for each section, whose narrative is the text that is not in `stepBlocks`. The text
 * of a section with no steps, such as "Context", goes to the nearest enclosing section that has
 * some, so that agents still get to read it.
 */
export function groupsWithNarrative(
  { document, sections }: DocumentOutline,
  stepBlocks: Set<MarkdownBlock>,
  sectionsWithSteps: number[],
  problems: Problems,
): DraftPlan["groups"] {
  const hasWork = new Set([0]);
  for (const section of sectionsWithSteps) {
    for (let at = section; !hasWork.has(at); at = sections[at]?.parent ?? 0) hasWork.add(at);
  }
  const narratives = sections.map((): string[] => []);
  for (const [index, { heading, blocks }] of sections.entries()) {
    let target = index;
    while (!hasWork.has(target)) target = sections[target]?.parent ?? 0;
    for (const block of heading ? [heading, ...blocks] : blocks) {
      if (stepBlocks.has(block) || block.type === "thematic_break") continue;
      const rest = without(block, stepBlocks);
      refuseMarks(document, rest, "this dialect takes it for background", problems);
      const text = sourceOf(document, rest).trimEnd();
      if (text && (block !== heading || target !== index)) narratives[target]?.push(text);
    }
  }
  return sections.map(({ heading, parent }, index) => ({
    title: heading && hasWork.has(index) ? titleOf(heading.content) : "",
    parent,
    narrative: narratives[index]?.join("\n\n") ?? "",
  }));
}
