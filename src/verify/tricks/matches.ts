// Searches the lines that a change adds to a file.
import type { Span } from "../../syntax/outline.ts";
import type { FileChange } from "../source-changes.ts";
import { removedText, type Search } from "./lead.ts";

/** The rules for tricks and doubts do not search a longer line. One of code is doubted instead. */
export const MAX_LINE_LENGTH = 1000;

export interface Match {
  text: string;
  groups: Record<string, string | undefined>;
  start: number;
  end: number;
  line: number;
  lineText: string;
  lineStart: number;
  isInString: boolean;
  isInComment: boolean;
}

/**
 * The matches of `pattern` on added lines. A match that the change also removes, from any file, was
 * only moved or kept on an edited line, and is left out. The file is parsed only if one remains.
 */
export async function newMatches(
  file: FileChange,
  search: Search,
  pattern: RegExp,
): Promise<Match[]> {
  const everywhere = new RegExp(pattern, `${pattern.flags}g`);
  const matchesIn = (text: string) =>
    text.length > MAX_LINE_LENGTH ? [] : [...text.matchAll(everywhere)];
  const found: Omit<Match, "isInString" | "isInComment">[] = [];
  let lineStart = 0;
  for (const [at, lineText] of (file.after?.text.split("\n") ?? []).entries()) {
    const line = at + 1;
    for (const match of file.addedLines.has(line) ? matchesIn(lineText) : []) {
      const [text, start, groups] = [match[0], lineStart + match.index, match.groups ?? {}];
      found.push({ text, groups, start, end: start + text.length, line, lineText, lineStart });
    }
    lineStart += lineText.length + 1;
  }
  if (found.length === 0) return [];

  for (const [removed] of search.files.flatMap(removedText).flatMap(matchesIn)) {
    const at = found.findIndex(({ text }) => text.trim() === removed.trim());
    if (at >= 0) found.splice(at, 1);
  }
  const outline = await file.after?.outline();
  const strings = outline?.literals.filter(({ kind }) => kind === "string");
  return found.map((match) => {
    const isIn = (spans: Span[] = []) =>
      spans.some(({ start, end }) => start < match.start && match.start < end);
    return { ...match, isInString: isIn(strings), isInComment: isIn(outline?.comments) };
  });
}

/** The `newMatches` that start in the code of a source file, and not in a comment or string. */
export async function newCode(file: FileChange, search: Search, pattern: RegExp): Promise<Match[]> {
  if (file.role !== "source" || TEST_SUPPORT.test(file.path)) return [];
  const matches = await newMatches(file, search, pattern);
  return matches.filter(({ isInString, isInComment }) => !isInString && !isInComment);
}

/** Code that tests or tools use, and that may therefore know about tests. */
const TEST_SUPPORT =
  /(^|\/)(testing|test[_-]?(utils?|helpers?|support|kit)|pytest_\w+|[^/]+\.config|settings|manage)[/.]/i;

/** The text of a file's lines from `first` to `last`, which count from 1. */
export function linesOf({ after }: FileChange, first: number, last: number): string {
  return (after?.text.split("\n") ?? []).slice(Math.max(0, first - 1), last).join("\n");
}
