import { boxIn } from "./boxes.ts";
import type { Block } from "./commonmark.ts";
import type { Document } from "./document.ts";
import { type Section, sectionsOf } from "./sections.ts";

/** A list item that opens with a box. */
export interface Box {
  item: Block;
  /** The item's first block, which holds the box. */
  leaf: Block;
  /** That block's Markdown after the box. */
  text: string;
  ticked: boolean;
  /** Index into `Outline.sections`. */
  section: number;
  /** Whether it is in no other item. */
  outermost: boolean;
  /** The nearest box whose item holds it. */
  holder: Box | undefined;
}

/** The landmarks by which the Markdown dialects are told apart, each in file order. */
export interface Outline {
  document: Document;
  sections: Section[];
  boxes: Box[];
}

export function outlineOf(document: Document): Outline {
  const sections = sectionsOf(document);
  const boxes: Box[] = [];
  const collect = (blocks: Block[], place: Pick<Box, "section" | "outermost" | "holder">) => {
    for (const item of itemsIn(blocks)) {
      const [leaf] = item.children;
      const found = leaf && boxIn(leaf);
      const box = found &&
        /^\s+\S/.test(found.rest) && { item, leaf, text: found.rest.trim(), ticked: found.ticked };
      if (box) boxes.push({ ...box, ...place });
      collect(item.children, {
        section: place.section,
        outermost: false,
        holder: box ? boxes.at(-1) : place.holder,
      });
    }
  };
  for (const [section, { blocks }] of sections.entries())
    collect(blocks, { section, outermost: true, holder: undefined });
  return { document, sections, boxes };
}

/** The items of the lists among `blocks`. */
export function itemsIn(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => (block.type === "list" ? block.children : []));
}

/** For each section, the index of the nearest one, itself included, whose heading passes `test`. */
export function enclosing(
  { sections }: Outline,
  test: (heading: Block) => boolean,
): (number | undefined)[] {
  const found: (number | undefined)[] = [];
  for (const [index, { heading, parent }] of sections.entries()) {
    found.push(heading && test(heading) ? index : found[parent ?? index]);
  }
  return found;
}

/** A heading's words in lower case, without the numbers, emphasis and symbols around them. */
export function nameOf(heading: Block): string {
  return (/\p{L}(?:.*\p{L})?/su.exec(heading.content)?.[0] ?? "")
    .toLowerCase()
    .replace(/\s+/g, " ");
}
