// Other people's text in GitHub's Markdown. GitHub finds links, mentions and references after it has undone any
// escapes, and everywhere but in code. So all such text is written as code.
import { oneLine } from "../../../text/clip.ts";
import { fenced } from "../../../text/markdown.ts";
import { printable } from "../../../text/printable.ts";
import { excerpt } from "../wording.ts";

/** It has no width. */
const JOINER = "\u2060";

/** A squash merge can copy the body into a commit's message, where code is no shelter. */
const CLOSING_KEYWORD =
  /\b(clos|fi|resolv)(?=(?:e[sd]?|x|xe[sd])[:\s]{1,20}\S{0,200}?(?:#|gh-|\/issues\/|\/pull\/)\d)/gi;
const disableClosingKeywords = (text: string) => text.replace(CLOSING_KEYWORD, `$1${JOINER}`);

export function codeSpan(text: string, limit = 200): string {
  const line = disableClosingKeywords(oneLine(printable(text), limit));
  if (!line) return "";
  const ticks = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)));
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function codeBlock(text: string, limit: number): string {
  return fenced(disableClosingKeywords(excerpt(text, limit)), "text");
}

/** Even in code a bar ends a cell, and parsers differ on one that follows a backslash. */
export function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("\\|", `\\${JOINER}|`).replaceAll("|", "\\|")).join(" | ")} |`;
}

/** For a pull request's title, which has no code to put it in. */
export function plainTitle(text: string): string {
  return disableClosingKeywords(oneLine(printable(text), 100)).replace(
    /[@#]|\bgh-|:(?=\/\/)/gi,
    `$&${JOINER}`,
  );
}
