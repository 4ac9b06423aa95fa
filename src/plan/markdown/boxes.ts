// Reads and ticks the checkbox at the start of a list item.
import { type Edit, insertion, type SourceText } from "../source.ts";
import type { MarkdownBlock } from "./commonmark.ts";

const BOX = /^\[(?: {0,2}([xX~-]) {0,2}|\s{1,3}|(?=\]\s))\](?!\()(?=(\*\s)?)/;
/** Matches the indentation, list markers and comments that may come before an item's text. */
const MARKERS = /^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t]|<!--.*?-->)*/;

/**
 * The checkbox at the start of `leaf`, and the text after it. Kiro's `*` for optional work is
 * skipped.
 */
export function boxIn(leaf: MarkdownBlock): { ticked: boolean; rest: string } | null {
  const [box, mark, star] = (leaf.type !== "code_block" && BOX.exec(leaf.content)) || [];
  if (box === undefined) return null;
  return {
    ticked: mark?.toLowerCase() === "x",
    rest: leaf.content.slice(box.length + (star ? 1 : 0)),
  };
}

/** The edits that tick the checkbox at the start of `leaf`, or add a ticked one. */
export function tickBox(source: SourceText, leaf: MarkdownBlock | undefined): Edit[] {
  if (leaf?.type !== "paragraph" || boxIn(leaf)?.ticked) return [];
  const line = source.line(leaf.line);
  const column = MARKERS.exec(line.text)?.[0].length ?? 0;
  const start = line.start + column;
  const [box] = BOX.exec(line.text.slice(column)) ?? [];
  return [box ? { start, end: start + box.length, text: "[x]" } : insertion(start, "[x] ")];
}
