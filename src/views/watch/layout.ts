// Lays text out in rows and boxes of an exact width, measured in terminal cells.
import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import type { Colour, Paint } from "../style.ts";

export interface Size {
  width: number;
  height: number;
}

/**
 * A line of text. A `lead` is repeated on every row that the text wraps onto, so that no row of a
 * quotation can be mistaken for proctor's own words.
 */
export type TextLine = string | { lead: string; text: string };

/** The space that a box's border and padding take up. */
export const FRAME: Size = { width: 4, height: 2 };

// biome-ignore lint/suspicious/noControlCharactersInRegex: a row may begin with its colour.
const SPACE_AT_BREAK = /^((?:\x1b\[\d+m)*) (?=\S)/;

export function fitToWidth(text: string, width: number): string {
  if (width <= 0) return "";
  const spare = width - stringWidth(text);
  if (spare >= 0) return text + " ".repeat(spare);
  const cut = cliTruncate(text, width);
  return cut + " ".repeat(Math.max(0, width - stringWidth(cut)));
}

/**
 * Puts `left` and `right` at opposite ends of a row. If they do not fit, `left` is truncated first,
 * down to half of the row.
 */
export function justify(left: string, right: string, width: number): string {
  const room = Math.max(width - stringWidth(right) - 1, Math.min(stringWidth(left), width >> 1));
  return right ? fitToWidth(`${fitToWidth(left, room)} ${right}`, width) : fitToWidth(left, width);
}

export function wrap(line: TextLine, width: number): string[] {
  const { lead, text } = typeof line === "string" ? { lead: "", text: line } : line;
  const room = Math.max(2, width - stringWidth(lead));
  if (stringWidth(text) <= room) return [lead + text];
  return wrapAnsi(text, room, { hard: true, trim: false })
    .split("\n")
    .map((row, at) => lead + (at > 0 ? row.replace(SPACE_AT_BREAK, "$1") : row));
}

export function widest(cells: string[], limit: number): number {
  return cells.reduce((most, cell) => Math.min(limit, Math.max(most, stringWidth(cell))), 0);
}

/** Pads or truncates `rows` to exactly `height` rows. */
export function padRows(rows: string[], height: number): string[] {
  return Array.from({ length: Math.max(0, height) }, (_, at) => rows[at] ?? "");
}

export function inside({ width, height }: Size): Size {
  return { width: Math.max(1, width - FRAME.width), height: Math.max(0, height - FRAME.height) };
}

interface BoxOptions {
  title: string;
  /** Text to show in the box's lower border. */
  note?: string;
  colour?: Colour;
}

export function box(
  paint: Paint,
  { title, note = "", colour = "dim" }: BoxOptions,
  rows: string[],
  size: Size,
): string[] {
  const { width, height } = inside(size);
  const edge = (text: string) => paint(colour, text);
  const label = (text: string) => (text && width > 2 ? ` ${cliTruncate(text, width - 2)} ` : "");
  const rule = (text: string) => "─".repeat(Math.max(0, width - stringWidth(text)));
  const [top, bottom] = [label(title), label(note)];
  return [
    edge("╭─") + top + edge(`${rule(top)}─╮`),
    ...padRows(rows, height).map((row) => `${edge("│")} ${fitToWidth(row, width)} ${edge("│")}`),
    edge(`╰─${rule(bottom)}`) + bottom + edge("─╯"),
  ].slice(0, Math.max(0, size.height));
}

export function sideBySide(left: string[], right: string[]): string[] {
  return left.map((row, at) => row + (right[at] ?? ""));
}
