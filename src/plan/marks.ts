// Separates a block's words from its marks: directives and `[approval]`. Whatever looks like a mark and would not
// count as one is reported, because a check that is lost in silence lets a step through.
import { BARE_DIRECTIVE, type Directive, isOneSlipFrom, readCodeSpan } from "./directives.ts";
import type { Block } from "./markdown/commonmark.ts";
import { type Document, leavesOf } from "./markdown/document.ts";
import { codeIn, spansOf } from "./markdown/spans.ts";
import { cite, type Problems } from "./problems.ts";

interface Marked {
  /** The block's Markdown on one line, without its marks. */
  words: string;
  directives: Directive[];
  /** The lines that say `[approval]`. */
  approvals: number[];
}

/** Stands for a mark until the punctuation around it has been tidied. */
const GAP = "\0";
const BRACKETED_WORD = /\[ ?([a-z]{7,9}) ?\](?!\()/gi;

export function readMarks(document: Document, leaf: Block, problems: Problems): Marked {
  const marked: Marked = { words: "", directives: [], approvals: [] };
  if (leaf.type === "code_block") {
    if (
      leaf.info === null &&
      [...spansOf(leaf.content)].some((span) => span.kind === "code" && isMark(codeIn(span)))
    ) {
      problems.warn(
        leaf.line,
        "this is indented as a code block, so its directive does not count; indent it less",
      );
    }
    return { ...marked, words: isTaskBlock(leaf) ? "" : leaf.content };
  }

  let index = leaf.start;
  const line = () => document.lines[index]?.number ?? leaf.line;
  let strayTick = false;
  let bare: number | undefined;

  const readText = (text: string, offset: number) => {
    if (offset > 0) index++;
    strayTick ||= /(?<!\\)`/.test(text);
    if (BARE_DIRECTIVE.test(text)) bare ??= line();
    return text.replace(BRACKETED_WORD, (written, word: string) => {
      if (word.toLowerCase() === "approval") {
        marked.approvals.push(line());
        return GAP;
      }
      if (isOneSlipFrom(word.toLowerCase(), "approval"))
        problems.error(line(), slip(written, "[approval]"));
      return written;
    });
  };

  for (const span of spansOf(leaf.content)) {
    const lines = span.source.split("\n");
    if (span.kind !== "code") {
      marked.words += lines.map(readText).join(" ");
      continue;
    }
    const reading = readCodeSpan(codeIn(span));
    if (reading.kind === "slip") problems.error(line(), slip(codeIn(span), reading.meant));
    if (reading.kind === "directive") marked.directives.push({ ...reading, line: line() });
    marked.words += reading.kind === "directive" ? GAP : span.source;
    index += lines.length - 1;
  }

  if (bare !== undefined && strayTick) {
    problems.error(
      bare,
      "a backtick here has no partner, so the directive would be lost; close the code span",
    );
  } else if (bare !== undefined) {
    problems.warn(bare, "this looks like a directive, but only counts as one between backticks");
  }
  return { ...marked, words: closeGaps(marked.words) };
}

/** Reports the marks in `block`, which belongs to no step. `why` says what it is instead. */
export function refuseMarks(
  document: Document,
  block: Block,
  why: string,
  problems: Problems,
): void {
  for (const leaf of leavesOf([block])) {
    const { directives, approvals } = readMarks(document, leaf, problems);
    const outside = (mark: string) =>
      `${cite(mark)} is outside every step (${why}); move it into one`;
    // Prose may well name `accept:` or `[approval]`. In a list or a heading, they were meant to do something.
    const isProse = !["list", "item", "heading"].includes(block.type);
    for (const { name, value, line } of directives) {
      if (!isProse || value !== "") problems.error(line, outside(`${name}: ${value}`));
    }
    for (const line of approvals) problems[isProse ? "warn" : "error"](line, outside("[approval]"));
  }
}

/** Whether `blocks` hold a directive or `[approval]`, or a slip of either. */
export function holdsMarks(blocks: Block[]): boolean {
  const isApproval = ([, word = ""]: string[]) =>
    word.toLowerCase() === "approval" || isOneSlipFrom(word.toLowerCase(), "approval");
  return leavesOf(blocks).some(
    ({ type, content }) =>
      type !== "code_block" &&
      [...spansOf(content)].some((span) =>
        span.kind === "code"
          ? isMark(codeIn(span))
          : [...span.source.matchAll(BRACKETED_WORD)].some(isApproval),
      ),
  );
}

/** A `ralph-task` block, like a directive, is no part of a step's words. */
export function isTaskBlock({ info }: Block): boolean {
  return /^ralph-task(?:\s|$)/i.test(info ?? "");
}

function isMark(code: string): boolean {
  return readCodeSpan(code).kind !== "prose";
}

function slip(written: string, meant: string): string {
  return `${cite(written)} is one slip away from ${cite(meant)}; correct it, or reword it if it is prose`;
}

/** Removes the gaps, with the brackets, emphasis and separators that only served their marks. */
function closeGaps(words: string): string {
  return words
    .replace(/\s+/g, " ")
    .replace(/(\*\*?|__?)\0\1/g, GAP)
    .replace(/\0[,;]? ?(?=\0)/g, "")
    .replace(/\( ?\0 ?\)/g, GAP)
    .replace(/ ?\0(?=[.,;])/g, "")
    .replace(/[ \0]+/g, " ")
    .trim()
    .replace(/(?: ?[,;:—–]| -)$/, "");
}
