// Guts a step's code: makes a version in which its new functions return at once. Tests that really
// exercise those functions then fail.
import { all, contains, field, spanOf, textAt } from "../../syntax/nodes.ts";
import type { Outline, Span } from "../../syntax/outline.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import { applyEdits, type TextEdit } from "../../text/edits.ts";
import { hasLineIn, type ParsedChange, type Version } from "./files.ts";
import { GUT_SYNTAX } from "./gut-syntax.ts";

export interface GuttedFunction extends Span {
  file: string;
  /** The function's name. Empty for an anonymous function. */
  name: string;
  /** The function's text, without comments. */
  code: string;
  /**
   * The name of the folder that the gutted function makes under `$PROCTOR_MARKS` when it is called.
   */
  mark: string;
}

export interface Gutting {
  /**
   * Empty if the step changed no function. Its new numbers and strings are then altered instead.
   */
  functions: GuttedFunction[];
  /** The new text of each altered file. */
  texts: Map<ParsedChange, string>;
}

interface FunctionInFile extends GuttedFunction {
  /** The function's code without the bodies of the functions inside it. */
  ownCode: string;
  edits: TextEdit[];
}

const CONSTRUCTOR = /^(constructor|__init__|__new__|initialize|init)$/;

export const canBeGutted = ({ after }: ParsedChange) =>
  after?.outline ? after.outline.language in GUT_SYNTAX : false;

export async function gut(files: ParsedChange[]): Promise<Gutting> {
  const sources = files.filter(({ role }) => role === "source");
  const old: FunctionInFile[] = [];
  const current: FunctionInFile[] = [];
  const preparations = new Map<string, TextEdit[]>();
  for (const { path, before, after } of sources) {
    old.push(...(await functionsIn(path, before, 0)).functions);
    const found = await functionsIn(path, after, current.length);
    current.push(...found.functions);
    preparations.set(path, found.preparation);
  }

  // Compared by their code, so that a function which only moved, or gained a comment, is not new.
  const oldCode = new Set(old.map(({ code }) => code));
  const oldOwnCode = new Set(old.map(({ ownCode }) => ownCode));
  const isInside = (inner: GuttedFunction, outer: GuttedFunction) =>
    inner !== outer && inner.file === outer.file && contains(outer, inner);
  const changed = current.filter(({ code }) => !oldCode.has(code));
  const changedItself = changed.filter(
    (each) => !oldOwnCode.has(each.ownCode) || !changed.some((inner) => isInside(inner, each)),
  );
  const outermost = changedItself.filter(
    (each) => !changedItself.some((outer) => isInside(each, outer)),
  );
  // Gutting what runs while a file loads, or builds an object, breaks tests without testing it.
  const calledOnLoad = new Set(sources.flatMap(({ after }) => namesCalledOnLoad(after)));
  const preferred = outermost.filter(
    ({ name }) => !CONSTRUCTOR.test(name) && !calledOnLoad.has(name),
  );
  const functions = preferred.length > 0 ? preferred : outermost;

  const texts = new Map<ParsedChange, string>();
  for (const file of sources.filter(canBeGutted)) {
    const edits =
      functions.length > 0
        ? functions.flatMap((each) => (each.file === file.path ? each.edits : []))
        : alteredValues(file);
    const preparation = functions.length > 0 ? (preparations.get(file.path) ?? []) : [];
    if (file.after && edits.length > 0)
      texts.set(file, applyEdits(file.after.text, [...preparation, ...edits]));
  }
  return { functions, texts };
}

async function functionsIn(path: string, version: Version | null, firstMark: number) {
  const { text = "", outline } = version ?? {};
  const syntax = outline && GUT_SYNTAX[outline.language];
  const none = { functions: [] as FunctionInFile[], preparation: [] as TextEdit[] };
  if (!outline || !syntax) return none;
  const read = (root: Node) => {
    const nodes = all(root, ...syntax.functions).flatMap((node) => {
      const body = field(node, "body");
      const isTest = outline.testOnly.some((span) => contains(span, spanOf(node)));
      return body && !isTest ? { node, body, span: spanOf(node) } : [];
    });
    const names = new Map(outline.functions.map(({ body, name }) => [body.start, name]));
    const prose = [...outline.comments, ...outline.literals.filter(({ isDoc }) => isDoc)];
    const bodies = nodes.map(({ body }) => spanOf(body));
    const functions = nodes.map(({ node, body, span }, at) => {
      const name = names.get(body.startIndex) ?? "";
      const inner = bodies.filter((each, other) => other !== at && contains(span, each));
      const codeWithout = (spans: Span[]) => `${name} ${codeOf(text, span, spans, outline)}`;
      return {
        ...span,
        file: path,
        name,
        mark: String(firstMark + at),
        code: codeWithout(prose),
        ownCode: codeWithout([...inner, ...prose]),
        edits: syntax.gut(node, body, firstMark + at, path),
      };
    });
    return { functions, preparation: syntax.prepare?.(root, text) ?? [] };
  };
  return (await withTree(path, text, read)) ?? none;
}

/**
 * The text of `span` without the `omitted` parts, blank lines, or indentation that means nothing.
 */
function codeOf(text: string, span: Span, omitted: Span[], { language }: Outline): string {
  const blanks = omitted
    .filter((each) => contains(span, each))
    .map(({ start, end }) => ({ start: start - span.start, end: end - span.start, text: "" }));
  return applyEdits(textAt(text, span), blanks)
    .split("\n")
    .map((line) => (language === "python" ? line.trimEnd() : line.trim()))
    .filter(Boolean)
    .join("\n");
}

function namesCalledOnLoad(version: Version | null): string[] {
  const { calls = [], functions = [], testOnly = [] } = version?.outline ?? {};
  const bodies = [...functions.map(({ body }) => body), ...testOnly];
  return calls
    .filter((call) => !bodies.some((body) => contains(body, call)))
    .map(({ callee }) => callee);
}

/** Edits that give each number and string on the added lines another value. */
function alteredValues({ after, addedLines }: ParsedChange): TextEdit[] {
  if (!after?.outline) return [];
  const { literals, imports, testOnly } = after.outline;
  const kept = [...imports, ...testOnly];
  return literals
    .filter((each) => hasLineIn(addedLines, each) && !kept.some((span) => contains(span, each)))
    .flatMap(({ kind, value, isDoc, start, end }) => {
      if (kind === "number") {
        const [digits] = /^[1-9]\d*|^0(?![\w])/.exec(value) ?? [];
        return digits ? { start, end: start + digits.length, text: `${BigInt(digits) + 7n}` } : [];
      }
      const [quotes] = /("""|'''|["'`])#*$/.exec(after.text.slice(start + 1, end)) ?? [];
      const isCharacter = quotes === "'" && /^(rust|java)$/.test(after.outline?.language ?? "");
      return quotes && !isDoc && !isCharacter ? { start: end - quotes.length, text: "x" } : [];
    });
}
