// Wraps the `commonmark` library, and is the only file that uses its internals. Its block parser
// reads whole plans. Its inline parser gives no positions and takes quadratic time on some text, so
// it is used only for titles, which are short.
import { Node, Parser } from "commonmark";
import { count } from "../../text/clip.ts";
import { LIMITS } from "../limits.ts";
import type { Problems } from "../problems.ts";

export interface NumberedLine {
  number: number;
  text: string;
}

export interface MarkdownBlock {
  type: Node["type"];
  /** The number of the block's first line in the file. */
  line: number;
  column: number;
  /** The block covers `lines.slice(start, end)`. */
  start: number;
  end: number;
  /** A leaf block's text, without the markers and indentation of the blocks around it. */
  content: string;
  /** The heading's level, if the block is a heading. */
  level: number;
  /** Whether the block is a numbered list. */
  ordered: boolean;
  /** What follows the opening fence of a fenced code block. */
  info: string | null;
  children: MarkdownBlock[];
  /** Nested blocks that `without` has removed from this one, in file order. */
  gaps?: MarkdownBlock[];
}

type RawNode = Node & { _string_content?: string | null };

interface ParserInternals extends Parser {
  lineNumber: number;
  addChild(type: string, offset: number): Node;
  processInlines(): void;
  inlineParser: {
    parse(node: RawNode): void;
    match(pattern: RegExp): string | null;
    parseReference(): number;
    parseLinkDestination(): string | null;
    parseLinkTitle(): string | null;
  };
}

/** The outermost blocks of `lines`. */
export function parseBlocks(lines: NumberedLine[], problems: Problems): MarkdownBlock[] {
  const parser = new Parser() as ParserInternals;
  parser.processInlines = () => {};
  // An item such as `- [x]: done` would otherwise vanish, as a link definition.
  parser.inlineParser.parseReference = () => 0;

  const addChild = parser.addChild.bind(parser);
  const refuse = (cause: string) =>
    problems.refuse(lines[parser.lineNumber - 1]?.number ?? 1, cause);
  let blocks = 0;
  parser.addChild = (type, offset) => {
    const node = addChild(type, offset);
    if (++blocks > LIMITS.blocks)
      refuse(`the plan has more than ${count(LIMITS.blocks, "block")}; split it up`);
    if (nestingOf(node) > LIMITS.nesting)
      refuse(`lists and quotes nest more than ${LIMITS.nesting} deep; flatten them`);
    return node;
  };
  return childrenOf(
    parser.parse(lines.map(({ text }) => `${tidyHeading(text)}\n`).join("")),
    lines,
  );
}

/** Shortens long runs of spaces in a heading, on which the parser takes quadratic time. */
function tidyHeading(line: string): string {
  const [opening] = /^[-+*>\d.) \t]*#{1,6}[ \t]/.exec(line) ?? [];
  return opening ? opening + line.slice(opening.length).replace(/[ \t]{16,}/g, " ") : line;
}

function nestingOf(node: Node): number {
  let depth = 0;
  for (let at: Node | null = node; at; at = at.parent)
    if (at.type === "item" || at.type === "block_quote") depth++;
  return depth;
}

function childrenOf(parent: Node, lines: NumberedLine[]): MarkdownBlock[] {
  const blocks: MarkdownBlock[] = [];
  for (let node: RawNode | null = parent.firstChild; node; node = node.next) {
    const [[first, column], [last]] = node.sourcepos;
    blocks.push({
      type: node.type,
      line: lines[first - 1]?.number ?? 1,
      column,
      start: first - 1,
      end: last,
      content: node.literal ?? node._string_content ?? "",
      level: node.level,
      ordered: node.listType === "ordered",
      info: node.info,
      children: childrenOf(node, lines),
    });
  }
  return blocks;
}

const { inlineParser } = new Parser() as ParserInternals;
// Links only need to be skipped, so use simple patterns. The library's own parsing takes quadratic
// time on `[a]([a](…` and exponential time on `"\!\!…`.
inlineParser.parseLinkDestination = () =>
  inlineParser.match(/^(?:<[^<>]*>|(?:[^\s()]|\([^\s()]*\))*)/);
inlineParser.parseLinkTitle = () => inlineParser.match(/^(?:"[^"]*"|'[^']*'|\([^()]*\))/);

/**
 * Strips emphasis, link targets and escapes from one short line of Markdown. Text such as `Vec<T>`
 * is kept, since in a plan it is seldom HTML.
 */
export function plainText(markdown: string): string {
  const paragraph: RawNode = new Node("paragraph");
  paragraph._string_content = markdown;
  inlineParser.parse(paragraph);
  let text = "";
  const walker = paragraph.walker();
  for (let step = walker.next(); step; step = walker.next()) text += step.node.literal ?? "";
  return text;
}
