// Makes untrusted text safe in GitHub's Markdown. GitHub finds links, mentions and issue references
// even in escaped text, everywhere except in code. So all such text is written as code.
import { oneLine } from "../../../text/clip.ts";
import { inert } from "../../../text/inert.ts";
import { fenced } from "../../../text/markdown.ts";
import { printable } from "../../../text/printable.ts";
import { excerpt } from "../wording.ts";

/** The invisible word joiner. Inserted in a word, it stops GitHub from recognising that word. */
const JOINER = "\u2060";

export function codeSpan(text: string, limit = 200): string {
  const line = inert(oneLine(printable(text), limit));
  if (!line) return "";
  const ticks = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)));
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function codeBlock(text: string, limit: number): string {
  return fenced(inert(excerpt(text, limit)), "text");
}

/**
 * Builds a table row, escaping each `|`. A bar ends a cell even inside code, and parsers disagree
 * about a bar that already follows a backslash.
 */
export function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("\\|", `\\${JOINER}|`).replaceAll("|", "\\|")).join(" | ")} |`;
}

/** Makes text safe for a pull request's title, where it cannot be written as code. */
export function plainTitle(text: string): string {
  return inert(oneLine(printable(text), 100)).replace(/[@#]|\bgh-|:(?=\/\/)/gi, `$&${JOINER}`);
}
