import { type Edit, insertion, type Source } from "../source.ts";
import type { Block } from "./commonmark.ts";

const BOX = /^\[(?: {0,2}([xX~-]) {0,2}|\s{1,3}|(?=\]\s))\](?!\()(?=(\*\s)?)/;
/** What may come before an item's words on their line. */
const MARKERS = /^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t]|<!--.*?-->)*/;

/** The box that opens `leaf`, and the text after it. A `*` on the box marks optional work. */
export function boxIn(leaf: Block): { ticked: boolean; rest: string } | null {
  const [box, mark, star] = (leaf.type !== "code_block" && BOX.exec(leaf.content)) || [];
  if (box === undefined) return null;
  return {
    ticked: mark?.toLowerCase() === "x",
    rest: leaf.content.slice(box.length + (star ? 1 : 0)),
  };
}

/** Ticks the box that opens `leaf`, or gives it a ticked one. */
export function tickBox(source: Source, leaf: Block | undefined): Edit[] {
  if (leaf?.type !== "paragraph" || boxIn(leaf)?.ticked) return [];
  const line = source.line(leaf.line);
  const column = MARKERS.exec(line.text)?.[0].length ?? 0;
  const start = line.start + column;
  const [box] = BOX.exec(line.text.slice(column)) ?? [];
  return [box ? { start, end: start + box.length, text: "[x]" } : insertion(start, "[x] ")];
}
