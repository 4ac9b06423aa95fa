import { count } from "../../text/clip.ts";
import { LIMITS } from "../limits.ts";
import type { Problems } from "../problems.ts";
import { type MarkdownBlock, type NumberedLine, parseBlocks } from "./commonmark.ts";
import { withFencesAligned } from "./fences.ts";
import { spansOf } from "./spans.ts";

/** A Markdown file without its front matter and comments. */
export interface MarkdownDocument {
  lines: NumberedLine[];
  blocks: MarkdownBlock[];
}

/** Marks where a comment was removed. A plan that itself contains a NUL is refused. */
const REMOVED_COMMENT = "\0";
const TOO_MANY_BACKTICKS = "`".repeat(LIMITS.backticks + 1);

export function parseDocument(text: string, problems: Problems): MarkdownDocument {
  const written = withoutFrontMatter(linesOf(text, problems));
  const document = {
    lines: written,
    blocks: parseBlocks(withFencesAligned(written, problems), problems),
  };
  if (!text.includes("<!--")) return document;
  // Parse twice: the first parse tells real comments from those shown in code, and the second
  // rejoins the lists that the comments had split.
  const lines = withoutComments(document, problems);
  return { lines, blocks: parseBlocks(withFencesAligned(lines), problems) };
}

/** The lines of `text`, which starts on line `first` of its file. */
export function numbered(text: string, first: number): NumberedLine[] {
  return text.split(/\r\n?|\n/).map((line, index) => ({ number: first + index, text: line }));
}

/** Parses Markdown that is only a part of its file. */
export function fragmentOf(lines: NumberedLine[], problems: Problems): MarkdownDocument {
  checkLines(lines, problems);
  return { lines, blocks: parseBlocks(withFencesAligned(lines), problems) };
}

/** The Markdown source of `block`. */
export function sourceOf({ lines }: MarkdownDocument, block: MarkdownBlock): string {
  const gaps = block.gaps ?? [];
  return [block.start, ...gaps.map((gap) => gap.end)]
    .flatMap((start, index) => lines.slice(start, gaps[index]?.start ?? block.end))
    .map((line) => line.text)
    .join("\n");
}

/** `block` without any of `others` that lie inside it. */
export function without(block: MarkdownBlock, others: Set<MarkdownBlock>): MarkdownBlock {
  const gaps: MarkdownBlock[] = [];
  const prune = (parent: MarkdownBlock): MarkdownBlock => {
    const children: MarkdownBlock[] = [];
    for (const child of parent.children) {
      if (others.has(child)) gaps.push(child);
      else children.push(prune(child));
    }
    return { ...parent, children };
  };
  return { ...prune(block), gaps };
}

/** The blocks that hold text and no other block, in file order. */
export function leavesOf(blocks: MarkdownBlock[], leaves: MarkdownBlock[] = []): MarkdownBlock[] {
  for (const block of blocks) {
    if (block.content === "") leavesOf(block.children, leaves);
    else leaves.push(block);
  }
  return leaves;
}

function linesOf(text: string, problems: Problems): NumberedLine[] {
  const texts = text.split(/\r\n?|\n/, LIMITS.lines + 2);
  if (texts.at(-1) === "") texts.pop();
  const lines = texts.map((line, index) => ({ number: index + 1, text: line }));
  checkLines(lines, problems);
  return lines;
}

function checkLines(lines: NumberedLine[], problems: Problems): void {
  for (const { number, text: line } of lines) {
    const refuse = (cause: string) => problems.refuse(number, cause);
    if (number > LIMITS.lines)
      refuse(`the plan has more than ${count(LIMITS.lines, "line")}; split it up`);
    if (line.length > LIMITS.lineLength)
      refuse(`this line has over ${count(LIMITS.lineLength, "character")}; wrap it`);
    if (line.includes(TOO_MANY_BACKTICKS))
      refuse(`this line has over ${LIMITS.backticks} backticks in a row; use fewer`);
    if (line.includes("\0")) refuse("this line holds a NUL character; save the plan as UTF-8 text");
  }
}

function withoutFrontMatter(lines: NumberedLine[]): NumberedLine[] {
  const start = lines.findIndex(({ text }) => text.trim() !== "");
  const fence = lines[start]?.text.trimEnd();
  if (fence !== "---" && fence !== "+++") return lines;
  const closers = fence === "---" ? [fence, "..."] : [fence];
  const end = lines.findIndex(
    ({ text }, index) => index > start && closers.includes(text.trimEnd()),
  );
  if (end < 0) return lines;
  // The lines are front matter only if they start with a key. Otherwise `---` is a horizontal rule.
  const first = lines.slice(start + 1, end).find(({ text }) => !/^\s*(?:#|$)/.test(text));
  const isData = fence === "+++" || !first || /^\s*["'\p{L}_$][^:]{0,100}:/u.test(first.text);
  return isData ? lines.slice(end + 1) : lines;
}

function withoutComments(document: MarkdownDocument, problems: Problems): NumberedLine[] {
  const texts = document.lines.map((line) => line.text);
  for (const leaf of leavesOf(document.blocks)) {
    if (leaf.type === "code_block" || !leaf.content.includes("<!--")) continue;
    if (
      leaf.type === "html_block" &&
      leaf.content.trimStart().startsWith("<!--") &&
      !leaf.content.includes("-->")
    ) {
      problems.error(
        leaf.line,
        "this comment is never closed, and hides what follows; end it with -->",
      );
    }
    let marked = "";
    for (const { kind, source } of spansOf(sourceOf(document, leaf))) {
      marked +=
        kind === "comment"
          ? REMOVED_COMMENT + `\n${REMOVED_COMMENT}`.repeat(source.split("\n").length - 1)
          : source;
    }
    for (const [offset, text] of marked.split("\n").entries()) texts[leaf.start + offset] = text;
  }
  return document.lines.flatMap((line, index) => {
    const marked = texts[index] ?? "";
    if (!marked.includes(REMOVED_COMMENT)) return [line];
    const text = marked.replace(/(?<=^|[ \t])(?:\0[ \t]*)+|\0/g, "");
    return text.trim() === "" ? [] : [{ number: line.number, text: text.trimEnd() }];
  });
}
