// Separates a block's text from its marks, which are directives and `[approval]`. Anything that
// looks like a mark but would not count as one is reported, because a check that is silently lost
// would let a step through unverified.
import { BARE_DIRECTIVE, isOneTypoFrom, readCodeSpan, type StepDirective } from "./directives.ts";
import type { MarkdownBlock } from "./markdown/commonmark.ts";
import { leavesOf, type MarkdownDocument } from "./markdown/document.ts";
import { codeIn, spansOf } from "./markdown/spans.ts";
import { cite, type Problems } from "./problems.ts";

interface BlockMarks {
  /** The block's Markdown on one line, without its marks. */
  words: string;
  directives: StepDirective[];
  /** The lines that say `[approval]`. */
  approvals: number[];
}

/** A placeholder for a removed mark, until the punctuation around it has been tidied. */
const PLACEHOLDER = "\0";
const BRACKETED_WORD = /\[ ?([a-z]{7,9}) ?\](?!\()/gi;

export function readMarks(
  document: MarkdownDocument,
  leaf: MarkdownBlock,
  problems: Problems,
): BlockMarks {
  const marked: BlockMarks = { words: "", directives: [], approvals: [] };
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
  let strayBacktick = false;
  let bare: number | undefined;

  const readText = (text: string, offset: number) => {
    if (offset > 0) index++;
    strayBacktick ||= /(?<!\\)`/.test(text);
    if (BARE_DIRECTIVE.test(text)) bare ??= line();
    return text.replace(BRACKETED_WORD, (written, word: string) => {
      if (word.toLowerCase() === "approval") {
        marked.approvals.push(line());
        return PLACEHOLDER;
      }
      if (isOneTypoFrom(word.toLowerCase(), "approval"))
        problems.error(line(), typoMessage(written, "[approval]"));
      return written;
    });
  };

  for (const span of spansOf(leaf.content)) {
    const lines = span.source.split("\n");
    if (span.kind !== "code") {
      marked.words += lines.map(readText).join(" ");
      continue;
    }
    const meaning = readCodeSpan(codeIn(span));
    if (meaning.kind === "typo") problems.error(line(), typoMessage(codeIn(span), meaning.meant));
    if (meaning.kind === "directive") marked.directives.push({ ...meaning, line: line() });
    marked.words += meaning.kind === "directive" ? PLACEHOLDER : span.source;
    index += lines.length - 1;
  }

  if (bare !== undefined && strayBacktick) {
    problems.error(
      bare,
      "a backtick here has no partner, so the directive would be lost; close the code span",
    );
  } else if (bare !== undefined) {
    problems.warn(bare, "this looks like a directive, but only counts as one between backticks");
  }
  return { ...marked, words: removePlaceholders(marked.words) };
}

/** Reports the marks in `block`, which belongs to no step. `why` explains that to the user. */
export function refuseMarks(
  document: MarkdownDocument,
  block: MarkdownBlock,
  why: string,
  problems: Problems,
): void {
  for (const leaf of leavesOf([block])) {
    const { directives, approvals } = readMarks(document, leaf, problems);
    const outside = (mark: string) =>
      `${cite(mark)} is outside every step (${why}); move it into one`;
    // A paragraph may simply mention `accept:` or `[approval]`. In a list or a heading, they were
    // meant to take effect.
    const isProse = !["list", "item", "heading"].includes(block.type);
    for (const { name, value, line } of directives) {
      if (!isProse || value !== "") problems.error(line, outside(`${name}: ${value}`));
    }
    for (const line of approvals) problems[isProse ? "warn" : "error"](line, outside("[approval]"));
  }
}

/** Whether `blocks` hold a directive or `[approval]`, or a misspelling of either. */
export function holdsMarks(blocks: MarkdownBlock[]): boolean {
  const isApproval = ([, word = ""]: string[]) =>
    word.toLowerCase() === "approval" || isOneTypoFrom(word.toLowerCase(), "approval");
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

/** Whether a block is a `ralph-task` code block. Like a directive, it is metadata and not text. */
export function isTaskBlock({ info }: MarkdownBlock): boolean {
  return /^ralph-task(?:\s|$)/i.test(info ?? "");
}

function isMark(code: string): boolean {
  return readCodeSpan(code).kind !== "prose";
}

function typoMessage(written: string, meant: string): string {
  return `${cite(written)} is one slip away from ${cite(meant)}; correct it, or reword it if it is prose`;
}

/** Removes the marks' placeholders, and the brackets, emphasis and separators around them. */
function removePlaceholders(words: string): string {
  return words
    .replace(/\s+/g, " ")
    .replace(/(\*\*?|__?)\0\1/g, PLACEHOLDER)
    .replace(/\0[,;]? ?(?=\0)/g, "")
    .replace(/\( ?\0 ?\)/g, PLACEHOLDER)
    .replace(/ ?\0(?=[.,;])/g, "")
    .replace(/[ \0]+/g, " ")
    .trim()
    .replace(/(?: ?[,;:—–]| -)$/, "");
}
