// Formatting shared by the screens of `proctor watch`. All untrusted text is made safe by `linesOf`
// or `label`.

import type { RunSummary } from "../../queries/run.ts";
import type { Excerpt } from "../../queries/step.ts";
import { landedText } from "../../rules/proof-summary.ts";
import type { Remark } from "../../rules/wording.ts";
import { grouped } from "../../text/clip.ts";
import { formatCost } from "../../text/cost.ts";
import { plain, printable } from "../../text/printable.ts";
import type { Colour, Paint } from "../style.ts";
import { headlineOf } from "../style.ts";
import type { TextLine } from "./layout.ts";

/**
 * Splits text into lines of at most 2000 characters, so that drawing never has to measure a huge
 * line.
 */
const BOUNDED_LINE = /[^\n]{1,2000}|^$/gmu;
const LABEL_LENGTH = 400;

export function linesOf(text: string): string[] {
  const tidy = printable(text)
    .replace(/[\u2028\u2029]/g, " ")
    .replaceAll("\t", "    ");
  return tidy.trimEnd().match(BOUNDED_LINE) ?? [];
}

/** Makes untrusted text safe to show on one line, and caps its length. */
export function label(text: string): string {
  return plain(text.slice(0, LABEL_LENGTH));
}

export function quotation(paint: Paint, text: string, indent = ""): TextLine[] {
  const lead = `${indent}${paint("dim", "│")} `;
  return text.trim() ? linesOf(text).map((line) => ({ lead, text: line })) : [];
}

export function diffLines(paint: Paint, { text, omittedBytes }: Excerpt): TextLine[] {
  // Show escape sequences instead of dropping them, which would hide part of a diff to be approved.
  const visible = text
    .replaceAll("\x1b", "␛")
    .replaceAll("\x9b", "�")
    .replace(/\r(?!\n)/g, "␍");
  const lines = linesOf(visible).map((line) => {
    if (/^(diff --git|index|new file|deleted file|--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/.test(line))
      return paint(line.startsWith("diff") ? "bold" : "dim", line);
    const colour = ({ "+": "green", "-": "red", "@": "cyan" } as const)[line.charAt(0)];
    return colour ? paint(colour, line) : line;
  });
  return omittedBytes > 0
    ? [...lines, paint("yellow", `${grouped(omittedBytes)} more bytes are left out.`)]
    : lines;
}

const REMARK_COLOURS = { failure: "red", caution: "yellow", note: "dim" } as const;

export function remarkText(paint: Paint, { level, text }: Remark): string {
  return paint(REMARK_COLOURS[level], label(text));
}

export function pointer(paint: Paint, isSelected: boolean): string {
  return isSelected ? paint("cyan", "❯") : " ";
}

export function costText(costUsd: number | null): string {
  return costUsd === null ? "" : formatCost(costUsd);
}

export function joinWithDots(paint: Paint, parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(paint("dim", " · "));
}

export function headline(paint: Paint, run: RunSummary): string {
  const [words, colour] = headlineOf(run);
  return paint(colour, words);
}

/** Formats a time as the time of day if it is today, and otherwise as the date. */
export function formatTime(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toTimeString().slice(0, 5) : date.toDateString().slice(4, 10);
}

export function progressBar(paint: Paint, { states, total }: RunSummary, width: number): string {
  const parts: [number | undefined, Colour, string][] = [
    [states.completed, "green", "━"],
    [states.skipped, "dim", "━"],
    [(states.failed ?? 0) + (states.canceled ?? 0), "red", "╍"],
    [states["input-required"], "yellow", "╍"],
    [(states.working ?? 0) + (states.submitted ?? 0), "cyan", "╍"],
    [states.pending, "dim", "─"],
  ];
  const cellsFor = (steps: number) => Math.round((steps / Math.max(1, total)) * width);
  let before = 0;
  const segments = parts.map(([steps = 0, colour, cell]) => {
    const cells = cellsFor(before + steps) - cellsFor(before);
    before += steps;
    return cells > 0 ? paint(colour, cell.repeat(cells)) : "";
  });
  return segments.join("");
}

export function tally(paint: Paint, { states, proofs, total }: RunSummary, needs: number): string {
  return joinWithDots(paint, [
    landedText(proofs, total),
    needs > 0 && paint("yellow", `${grouped(needs)} for you`),
    states.failed ? paint("red", `${grouped(states.failed)} failed`) : null,
  ]);
}

export function sections(paint: Paint, parts: Record<string, TextLine[]>): TextLine[] {
  const present = Object.entries(parts).filter(([, lines]) => lines.length > 0);
  return present.flatMap(([title, lines]) => ["", paint("bold", title), ...lines]).slice(1);
}
