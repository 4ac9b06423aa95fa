import type { DraftPlan } from "./draft.ts";
import type { Block } from "./markdown/commonmark.ts";
import { sourceOf, without } from "./markdown/document.ts";
import type { Outline } from "./markdown/outline.ts";
import { refuseMarks } from "./marks.ts";
import type { Problems } from "./problems.ts";
import { titleOf } from "./words.ts";

/**
 * A group for each section, told by the blocks that are not `taken` for steps. A section with no work in it, such as
 * "Context", is told by the nearest one above it that has some, so that the agents there get to read it.
 */
export function groupsAround(
  { document, sections }: Outline,
  taken: Set<Block>,
  sectionsWithSteps: number[],
  problems: Problems,
): DraftPlan["groups"] {
  const hasWork = new Set([0]);
  for (const section of sectionsWithSteps) {
    for (let at = section; !hasWork.has(at); at = sections[at]?.parent ?? 0) hasWork.add(at);
  }
  const told = sections.map((): string[] => []);
  for (const [index, { heading, blocks }] of sections.entries()) {
    let teller = index;
    while (!hasWork.has(teller)) teller = sections[teller]?.parent ?? 0;
    for (const block of heading ? [heading, ...blocks] : blocks) {
      if (taken.has(block) || block.type === "thematic_break") continue;
      const rest = without(block, taken);
      refuseMarks(document, rest, "this dialect takes it for background", problems);
      const text = sourceOf(document, rest).trimEnd();
      if (text && (block !== heading || teller !== index)) told[teller]?.push(text);
    }
  }
  return sections.map(({ heading, parent }, index) => ({
    title: heading && hasWork.has(index) ? titleOf(heading.content) : "",
    parent,
    narrative: told[index]?.join("\n\n") ?? "",
  }));
}
