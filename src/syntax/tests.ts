// Gives each test its full name, and works out what switches it off.
import {
  all,
  closest,
  contains,
  field,
  type LanguageReader,
  type Reading,
  spanOf,
} from "./nodes.ts";
import type { Outline, Span } from "./outline.ts";
import type { Node } from "./parser.ts";

/** A `return` with no value, or with one that means success. */
const BARE_RETURN = /^\w+\s*((None|nil|null|undefined|[Tt]rue|0|Ok\(\(\)\))\s*)?;?$/;
const REPORTS_FAILURE = /^[\w.]*\b(Error|Fail|fail)\w*\(/;
const MAX_SKIPS = 20;

interface Scope {
  fullName: string;
  skips: string[];
  parent?: Scope;
}

export function testsOf(
  root: Node,
  reader: LanguageReader,
  { blocks, functions, skips, assertions, silencers }: Reading,
): Pick<Outline, "tests" | "suites" | "setups" | "silencers"> {
  // A skip in a helper function is not held against the tests around the helper.
  const bodies = new Set(blocks.map(({ body }) => body.start));
  const helpers = functions.filter(({ body }) => !bodies.has(body.start));
  const file: Scope = { fullName: "", skips: [] };
  const scopes = new Map<Span, Scope>();
  const open: Span[] = [];
  const containers = [...blocks.filter(({ kind }) => kind !== "setup"), ...helpers];
  for (const item of [...containers, ...skips].sort((a, b) => a.start - b.start || b.end - a.end)) {
    while (open.length > 0 && !contains(open.at(-1) as Span, item)) open.pop();
    const parent = scopes.get(open.at(-1) as Span) ?? file;
    if ("text" in item) {
      if (parent.skips.length < MAX_SKIPS) parent.skips.push(item.text);
      continue;
    }
    const names = [parent.fullName, "kind" in item ? item.name : ""];
    scopes.set(item, { fullName: names.filter(Boolean).join(" > "), skips: [], parent });
    open.push(item);
  }

  const returns = blocks.length > 0 ? firstReturns(root, reader) : new Map<number, Span>();
  const skipsOf = (scope?: Scope): string[] =>
    scope ? [...skipsOf(scope.parent), ...scope.skips] : [];
  const tests: Outline["tests"] = [];
  const suites: Outline["suites"] = [];
  for (const block of blocks) {
    const scope = scopes.get(block);
    if (!scope) continue;
    const { kind, body, ...rest } = block;
    const named = { ...rest, fullName: scope.fullName };
    const exit = returns.get(body.start);
    const returnsEarly =
      exit && assertions.some(({ start }) => exit.end <= start && start < body.end);
    const marks = [...skipsOf(scope), ...(returnsEarly ? ["an early return"] : [])];
    if (kind === "suite") suites.push(named);
    else tests.push({ ...named, body, skips: marks, skipped: marks.length > 0 });
  }
  // In a file without tests, such as shared set-up, a skip can only apply to other files' tests.
  const stray = tests.length > 0 ? [] : skips.filter(({ text }) => file.skips.includes(text));
  const setups = blocks.filter(({ kind }) => kind === "setup");
  return { tests, suites, setups, silencers: [...silencers, ...stray] };
}

/**
 * The first bare return of each function, by where the function's body starts. A return that
 * follows the report of a failure hides nothing, so it is left out.
 */
function firstReturns(root: Node, reader: LanguageReader): Map<number, Span> {
  const found = new Map<number, Span>();
  for (const node of all(root, ...reader.returns).reverse()) {
    const statement = node.parent?.type === "expression_statement" ? node.parent : node;
    if (!BARE_RETURN.test(node.text)) continue;
    if (REPORTS_FAILURE.test(statement.previousNamedSibling?.text ?? "")) continue;
    const body = field(closest(node, reader.scopes), "body");
    if (body) found.set(body.startIndex, spanOf(node));
  }
  return found;
}
