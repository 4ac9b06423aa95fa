import type { Block } from "./commonmark.ts";
import type { Document } from "./document.ts";

export interface Section {
  /** Null for the file itself, which is the first section. */
  heading: Block | null;
  /** Index of the section that holds this one. */
  parent: number | null;
  hasSubsections: boolean;
  /** What lies between its heading and the next. */
  blocks: Block[];
}

/** The document's outline, in file order. Headings inside lists and quotes are no part of it. */
export function sectionsOf(document: Document): Section[] {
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
