// Finds acceptance criteria: the list items after a heading or a label that names them.
import { oneLine } from "../text/clip.ts";
import { boxIn } from "./markdown/boxes.ts";
import type { MarkdownBlock } from "./markdown/commonmark.ts";
import { itemsIn, nameOf } from "./markdown/outline.ts";
import { holdsMarks } from "./marks.ts";
import type { Step } from "./plan.ts";
import { CRITERIA } from "./vocabulary.ts";

const MAX_CRITERION = 1000;

/** Whether a heading, or the last line of a paragraph, names acceptance criteria. */
function namesCriteria(block: MarkdownBlock | undefined): boolean {
  if (!block || block.type === "code_block") return false;
  const label = block.content.trimEnd().split("\n").at(-1) ?? "";
  return (
    label.length < 200 && CRITERIA.test(nameOf({ ...block, content: label.replace(/\(.*/, "") }))
  );
}

/** The list items among `blocks` that are acceptance criteria. */
export function criteriaIn(blocks: MarkdownBlock[]): MarkdownBlock[] {
  return blocks.flatMap((block, index) => {
    if (block.type !== "list") return [];
    if (namesCriteria(blocks[index - 1])) return itemsIn([block]);
    // The label may itself be an item, with the criteria nested in it.
    return block.children.flatMap((item) => criteriaIn(item.children));
  });
}

/** The `criteria` field of the step made of `blocks`. Items with a check are proctor's to judge. */
export function criteriaOf(blocks: MarkdownBlock[]): Pick<Step, "criteria"> {
  const items = criteriaIn(blocks).filter((item) => !holdsMarks([item]));
  return asCriteria(
    items.flatMap(({ children: [leaf] }) => (leaf ? (boxIn(leaf)?.rest ?? leaf.content) : [])),
  );
}

export function asCriteria(texts: string[]): Pick<Step, "criteria"> {
  const criteria = texts
    .map((text) => oneLine(text.replace(/^\s*(?:[-*] |#\d+ )/, ""), MAX_CRITERION))
    .filter(Boolean);
  return criteria.length > 0 ? { criteria } : {};
}
