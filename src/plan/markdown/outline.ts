import { boxIn } from "./boxes.ts";
import type { MarkdownBlock } from "./commonmark.ts";
import type { MarkdownDocument } from "./document.ts";

/** A list item that starts with a checkbox. */
export interface Box {
  item: MarkdownBlock;
  /** The item's first block, which holds the checkbox. */
  leaf: MarkdownBlock;
  /** The Markdown of `leaf` after the checkbox. */
  text: string;
  ticked: boolean;
  /** Index into `DocumentOutline.sections`. */
  section: number;
  /** Whether the item is not nested in any other list item. */
  outermost: boolean;
  /** The nearest enclosing item that also has a checkbox. */
  enclosingBox: Box | undefined;
}

/** A document's sections and checkboxes, in file order. Markdown dialects work from these. */
export interface DocumentOutline {
  document: MarkdownDocument;
  sections: Section[];
  boxes: Box[];
}

export function outlineOf(document: MarkdownDocument): DocumentOutline {
  const sections = sectionsOf(document);
  const boxes: Box[] = [];
  const collect = (
    blocks: MarkdownBlock[],
    place: Pick<Box, "section" | "outermost" | "enclosingBox">,
  ) => {
    for (const item of itemsIn(blocks)) {
      const [leaf] = item.children;
      const found = leaf && boxIn(leaf);
      const box = found &&
        /^\s+\S/.test(found.rest) && { item, leaf, text: found.rest.trim(), ticked: found.ticked };
      if (box) boxes.push({ ...box, ...place });
      collect(item.children, {
        section: place.section,
        outermost: false,
        enclosingBox: box ? boxes.at(-1) : place.enclosingBox,
      });
    }
  };
  for (const [section, { blocks }] of sections.entries())
    collect(blocks, { section, outermost: true, enclosingBox: undefined });
  return { document, sections, boxes };
}

/** The items of the lists among `blocks`. */
export function itemsIn(blocks: MarkdownBlock[]): MarkdownBlock[] {
  return blocks.flatMap((block) => (block.type === "list" ? block.children : []));
}

/** For each section, the index of the nearest one, itself included, whose heading passes `test`. */
export function enclosing(
  { sections }: DocumentOutline,
  test: (heading: MarkdownBlock) => boolean,
): (number | undefined)[] {
  const found: (number | undefined)[] = [];
  for (const [index, { heading, parent }] of sections.entries()) {
    found.push(heading && test(heading) ? index : found[parent ?? index]);
  }
  return found;
}

/** A heading's words in lower case, without the numbers, emphasis and symbols around them. */
export function nameOf(heading: MarkdownBlock): string {
  return (/\p{L}(?:.*\p{L})?/su.exec(heading.content.normalize())?.[0] ?? "")
    .toLowerCase()
    .replace(/\s+/g, " ");
}

export interface Section {
  /** Null for the file itself, which is the first section. */
  heading: MarkdownBlock | null;
  /** Index of the section that holds this one. */
  parent: number | null;
  hasSubsections: boolean;
  /** The blocks between this section's heading and the next heading. */
  blocks: MarkdownBlock[];
}

/** The document's sections, in file order. Headings inside lists and quotes start no section. */
function sectionsOf(document: MarkdownDocument): Section[] {
  const file: Section = { heading: null, parent: null, hasSubsections: false, blocks: [] };
  const sections = [file];
  let current = file;
  for (const block of document.blocks) {
    if (block.type !== "heading") {
      current.blocks.push(block);
      continue;
    }
    let parent = sections.length - 1;
    while ((current.heading?.level ?? 0) >= block.level) {
      parent = current.parent ?? 0;
      current = sections[parent] ?? file;
    }
    current.hasSubsections = true;
    current = { heading: block, parent, hasSubsections: false, blocks: [] };
    sections.push(current);
  }
  return sections;
}
