// What each language's reader must find in a syntax tree, and helpers for finding it.
import type { Node } from "web-tree-sitter";
import type { Call, Mark, Outline, Span } from "./outline.ts";

export interface TestBlock extends Span {
  /** A `setup` function runs before tests, so a skip in it applies to the tests around it. */
  kind: "test" | "suite" | "setup";
  name: string;
  body: Span;
}

export interface Reading
  extends Pick<
    Outline,
    "imports" | "functions" | "declarations" | "calls" | "assertions" | "silencers"
  > {
  blocks: TestBlock[];
  /**
   * Marks such as `.skip`. Each switches off the test or suite that it is in, or else the whole
   * file.
   */
  skips: Mark[];
  testOnly?: Span[];
}

export interface LanguageReader {
  /** This field and those below it list the grammar's node types for each kind of syntax. */
  comments: string[];
  strings: string[];
  numbers: string[];
  returns: string[];
  /** Functions, closures and loops. */
  scopes: string[];
  isDoc?(string: Node): boolean;
  read(root: Node, text: string): Reading;
}

export const spanOf = (first: Node, last = first): Span => ({
  start: first.startIndex,
  end: last.endIndex,
  line: first.startPosition.row + 1,
  endLine: last.endPosition.row + 1,
});

/** The span of `node`, or an empty span at the end of `parent`. */
export function spanOrEnd(node: Node | null | undefined, parent: Node): Span {
  const span = spanOf(node ?? parent);
  return node ? span : { ...span, start: span.end, line: span.endLine };
}

export type Range = Pick<Span, "start" | "end">;

export const contains = (outer: Range, inner: Range) =>
  outer.start <= inner.start && inner.end <= outer.end;

export const outsideTests = (marks: Mark[], blocks: TestBlock[]) =>
  marks.filter((each) => !blocks.some((block) => block.kind === "test" && contains(block, each)));

export const mark = (node: Node, text = node.text): Mark => ({ ...spanOf(node), text });

/**
 * The descendants of the given types. Only named nodes count, since a keyword can have the same
 * type as the construct that it starts.
 */
export const all = (root: Node, ...types: string[]) =>
  root.descendantsOfType(types).filter(({ isNamed }) => isNamed);

export const field = (node: Node | null | undefined, name: string) =>
  node?.childForFieldName(name) ?? null;

export const fieldText = (node: Node | null | undefined, name: string) =>
  field(node, name)?.text ?? "";

/** A node's named children, without comments. */
export const childrenOf = (node: Node | null | undefined) =>
  node?.namedChildren.filter(({ isExtra }) => !isExtra) ?? [];

/** The nearest ancestor that has one of `types`. */
export function closest(node: Node, types: string[]): Node | null {
  let outer = node.parent;
  while (outer && !types.includes(outer.type)) outer = outer.parent;
  return outer;
}

/** Code without its spacing. Of a long chain of calls, only the end is kept. */
export const compact = (code: string) => code.slice(-500).replace(/\s+/g, "");

export const callOf = (node: Node, callee: string, args: Node[]): Call => ({
  ...spanOf(node),
  callee: compact(callee),
  arguments: args.map((each) => spanOf(each)),
});

export const callsTo = (calls: Call[], callee: RegExp): Mark[] =>
  calls.flatMap(({ callee: text, arguments: _, ...span }) =>
    callee.test(text) ? { ...span, text } : [],
  );

/** The calls to `callee` that end the process with status 0. */
export const cleanExits = (calls: Call[], callee: RegExp, text: string): Mark[] =>
  callsTo(
    calls.filter(({ arguments: [code] }) => !code || /^(0|true)$/.test(textAt(text, code))),
    callee,
  ).map((call) => ({ ...call, text: `${call.text}(0)` }));

export const textAt = (text: string, { start, end }: Span) => text.slice(start, end);

const QUOTED = /^[a-z]{0,3}(#*)("""|'''|["'`])([\s\S]*)\2\1$/i;

/** A string literal without its prefix and quotes. Escapes stay as written, except of quotes. */
export const unquoted = (literal: string) =>
  QUOTED.exec(literal)?.[3]?.replace(/\\([\s\S])/g, (pair, character) =>
    "\"'`".includes(character) ? character : pair,
  ) ?? literal;
