// Helpers that several doubt rules use to examine parsed code.

import path from "node:path/posix";
import { contains, type Range } from "../../syntax/nodes.ts";
import type { Span } from "../../syntax/outline.ts";
import type { Node } from "../../syntax/parser.ts";
import { oneLine } from "../../text/clip.ts";
import { partitionPoint } from "../../text/lists.ts";
import { escaped } from "../tricks/lead.ts";
import { MAX_LINE_LENGTH } from "../tricks/matches.ts";
import { memoize } from "./memoize.ts";
import type { Code, FunctionOutline, ParsedFile, TestOutline } from "./rule.ts";

export { contains };

/** A file that still exists after the change. */
export type KeptFile = ParsedFile & { after: Code };

/** The spans inside `part`, found by bisection. `spans` must be in the order of the text. */
export function within<T extends Range>(spans: T[], part: Range): T[] {
  const from = partitionPoint(spans, ({ start }) => start < part.start);
  const to = partitionPoint(spans, ({ start }) => start <= part.end);
  return spans.slice(from, to).filter((span) => contains(part, span));
}

export const rangeOf = (node: Node) => ({ start: node.startIndex, end: node.endIndex });

export const keptFiles = (files: ParsedFile[]) =>
  files.filter((file): file is KeptFile => file.after !== null);

export const sourceFiles = (files: ParsedFile[]) =>
  keptFiles(files).filter(({ role }) => role === "source");

/** Whether this part of a source file belongs to its inline tests, as in Rust. */
export const isTestCode = (code: Code, part: Range) =>
  [...code.testOnly, ...code.tests].some((span) => contains(span, part));

/** Whether the change added or altered any line of `span`. */
function isTouched({ addedLines }: ParsedFile, { line, endLine }: Span): boolean {
  for (let at = line; at <= endLine; at++) if (addedLines.has(at)) return true;
  return false;
}

/** The functions of a source file that the change added or altered. */
export const changedFunctions = (file: KeptFile) =>
  file.after.functions.filter((fn) => isTouched(file, fn) && !isTestCode(file.after, fn));

/** The lines of a source file that the change added, without comments and inline tests. */
export const addedCode = memoize(({ after, addedLines }: KeptFile) => {
  const omitted = [
    ...[...after.comments, ...after.testOnly, ...after.tests],
    ...after.literals.filter(({ isDoc }) => isDoc),
  ];
  const characters = after.text.split("");
  for (const { start, end } of omitted)
    for (let at = start; at < end; at++) if (characters[at] !== "\n") characters[at] = " ";
  const lines = characters.join("").split("\n");
  return [...addedLines]
    .map((line) => ({ line, text: lines[line - 1]?.trimEnd() ?? "" }))
    .filter(({ text }) => text !== "" && text.length <= MAX_LINE_LENGTH);
}, new WeakMap());

/** Whether a file is one of the developers' own tools, which may well know about tests. */
export const isTool = (file: string) =>
  /(^|\/)((scripts?|tools?|bench\w*|examples?|docs?|testing|test[_-]?\w+)\/|(build\.rs|setup\.py|noxfile\.py|[^/]+\.config\.\w+)$)/.test(
    file,
  );

/** The same function before the change, if the file had it. */
export const earlierVersion = ({ before }: ParsedFile, { name, owner }: FunctionOutline) =>
  before?.functions.find((old) => old.name === name && old.owner === owner);

/** The tests that the change added. A test that only moved or was renamed is not among them. */
export function newTests(file: KeptFile, files: ParsedFile[]): TestOutline[] {
  // Source code may call a function of its own that is named `test`.
  if (file.role === "source" && file.after.language === "javascript" && !file.after.assertions[0])
    return [];
  const oldNames = new Set(file.before?.tests.map(({ fullName }) => fullName));
  const added = file.after.tests.filter(
    (test) => !test.skipped && !oldNames.has(test.fullName) && isTouched(file, test.body),
  );
  if (added.length === 0) return [];
  const oldBodies = new Set(
    files.flatMap(({ before }) => before?.tests.map(({ body }) => codeOf(before, body)) ?? []),
  );
  return added.filter(({ body }) => !oldBodies.has(codeOf(file.after, body)));
}

/** The text of `part` on one line, without comments and doc strings. */
export function codeOf(code: Code, part: Range): string {
  const docStrings = within(code.literals, part).filter(({ isDoc }) => isDoc);
  const omitted = [...within(code.comments, part), ...docStrings].sort((a, b) => a.start - b.start);
  let text = "";
  let at = part.start;
  for (const { start, end } of omitted) {
    text += `${code.text.slice(at, start)} `;
    at = Math.max(at, end);
  }
  return (text + code.text.slice(at, part.end)).replace(/\s+/g, " ").trim();
}

/** A function's statements, without the braces around them or a last semicolon. */
export function statementsOf(code: Code, fn: FunctionOutline): string {
  const body = codeOf(code, fn.body);
  return fn.bodyIsExpression ? body : unwrapped(body);
}

export const unwrapped = (block: string) =>
  block
    .replace(/^\{(.*)\}$/, "$1")
    .replace(/(?<![ ;])[ ;]+$/, "")
    .replace(/^ /, "");

/** The parameters that a caller passes, which leaves out `self`. */
export const parametersOf = ({ parameters }: FunctionOutline) =>
  parameters.filter((name) => !/\b(self|cls|this)$/.test(name));

const STRING = new RegExp(
  [
    /(?:\b[rb]|(?<!\\))"(?:[^"\\]|\\.)*"|(?<!\\)'(?:[^'\\]|\\.)*'|`[^`$]*`/,
    // Data may hold a great many escaped quotes, so the search from one of those is kept short.
    /"(?:[^"\\]|\\.){0,100}"|'(?:[^'\\]|\\.){0,100}'/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/**
 * Empties the strings in `code`. Those that interpolate a value, as `f"{x}"` does, leave a name.
 */
export const withoutStrings = (code: string) =>
  code.replace(STRING, (string) => (/^".*#\{/.test(string) ? "interpolated" : '""'));

/** All that a constant is made of besides punctuation: literals, keys, types and constructors. */
const CONSTANT_PARTS = new RegExp(
  [
    /\b(return|new|pass|true|false|null|nil|undefined|True|False|None|vec!|\d[\w.]*)(?!\w)/,
    /\b[A-Z]\w*((::|\.)(new|from\w*|default|of\w*|resolve|empty\w*))? ?(?=[({])/,
    /\.(to_string|to_owned|into)\(\)|\b(list|dict|set|tuple)\(\)/,
    /\btime\.[A-Z][a-z]+\b(?!\()|\b(timedelta|date|datetime)(?=\()|(?<=[,(] ?)\w+=(?!=)/,
    /(\[\]|\bmap\[\w+\])[\w.]+(?=\{)|(?<=[{,(] ?)\w+:(?!:)|(?<![\w:]):\w+/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Whether `code` is empty, or is or returns a value that depends on no variable. */
export const isConstant = (code: string) =>
  !/[\p{L}_$@]/u.test(withoutStrings(code).replace(CONSTANT_PARTS, ""));

/** The lower-case words of a name or a text: `toCsv` and `to_csv` both give `to` and `csv`. */
export const wordsOf = (text: string): string[] =>
  text
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .match(/[\p{L}\d]+/gu) ?? [];

/** Whether prose names `name`, however it is spelled: "the price lists" names `priceList`. */
export function mentions(prose: string, name: string): boolean {
  const phrase = wordsOf(name).join(" ");
  const text = ` ${wordsOf(prose).join(" ")} `;
  return phrase !== "" && ["", "s", "es"].some((plural) => text.includes(` ${phrase}${plural} `));
}

/** Whether code holds exactly this identifier. */
export function usesName(code: string, name: string): boolean {
  if (name === "" || !code.includes(name)) return false;
  return new RegExp(`(?<![\\w$])${escaped(name)}(?![\\w$])`).test(code);
}

/** As `usesName` for any of `names`, at a cost that does not grow with their number. */
export function nameMatcher(names: string[]): (code: string) => boolean {
  const identifiers = new Set(names);
  const others = [...identifiers].filter((name) => /[^\w$]/.test(name));
  return (code) =>
    (code.match(/[\w$]+/g) ?? []).some((word) => identifiers.has(word)) ||
    others.some((name) => usesName(code, name));
}

/** A file's name without its extensions and test affixes: `test_cart.py` gives `cart`. */
export const moduleName = (file: string) =>
  path.basename(file).replace(/^test[_-]|([_-](test|spec)|Tests?)?\..*/g, "");

/** A name or a value, shortened to be shown in a doubt. */
export const quoted = (text: string) => `\`${oneLine(text.replaceAll("`", "'"), 40)}\``;

/** A function's name as a doubt's text shows it. */
export const nameOf = ({ name }: FunctionOutline) => (name ? quoted(name) : "A function");
