// The test cases in a file, with what switches each one off.
import type { Language } from "../layout.ts";
import { type LexedSource, lex, tokens } from "../source.ts";
import { DIALECTS, type TestBlock } from "./dialects.ts";

export interface TestCase {
  name: string;
  /** With the names of the groups around it. */
  fullName: string;
  /** Its own code, without that of cases inside it. */
  body: string[];
  /** The marks that switch it off, as they are spelt. */
  skips: string[];
  assertions: number;
}

export interface TestFile {
  cases: TestCase[];
  /** Marks that reach past a single case or group. */
  silencers: string[];
  /** In the whole file, helpers included, without those that cannot fail. */
  assertions: number;
  vacuous: number;
}

/** Assertions that hold whatever the code does. */
const VACUOUS = new RegExp(
  [
    /\b(?:assert(?:\.ok|True|_true|!)?|ok|\.True)[ (]\s*(?:t, *)?(?:true|True|1|!false|not False)\s*(?:[),;]|$)/,
    /\bexpect\((true|false|\d+)\)\.to\w*[ (]*(?:(?:eq|be|equal)[ (]*)?(?:\1\b|\))/,
    /\b(?:assert\w*!?|\w*[eE]qual\w*)[ (]\s*(?<same>[\w.]+)\s*(?:,|===?)\s*\k<same>\s*(?:[),;]|$)/,
    /\b(?:assert|expect).{0,200}(?:\|\| *true\b|\bor True\b)/,
    /\bif \(?(?:false|False|0)\b(?! *[=!<>])|(?:&& *false|\band False)\b/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gm",
);
const BARE_RETURN =
  /\b(?:return|next(?= *(?:$|if|unless)))(?: +(?:None|nil|null|undefined|[Tt]rue|0|Ok\(\(\)\)))? *(?=[;}]|\r?$|if\b|unless\b)/gm;
const FUNCTION = /=>|->|\b(?:function|func|fn|def|lambda|void|do|for|while)\b|\|\w*\| *\{/g;
const GO_CONSTRAINT = /^\/\/(?:go:build| \+build) .*/gm;
const MAX_DEPTH = 32;

interface OpenBlock extends TestBlock {
  parent?: OpenBlock;
  depth: number;
  skips: string[];
  assertions: number[];
  returns: number[];
  innerCases: OpenBlock[];
}

export function readTestFile(text: string, language: Language): TestFile {
  const source = lex(text, language);
  const dialect = DIALECTS[language];
  const { scopes, scopeAt, file } = nest(dialect.blocks(source), text.length);
  const matches = (pattern?: RegExp) => (pattern ? [...source.bare.matchAll(pattern)] : []);
  const spelling = ({ 0: mark }: RegExpExecArray) =>
    mark.replace(/^[\s.,]+|(?<![\s(:;])[\s(:;]+$/g, "");

  const assertions = matches(dialect.assertion);
  for (const mark of matches(dialect.skip)) scopeAt(mark.index).skips.push(spelling(mark));
  for (const { index } of assertions) scopeAt(index).assertions.push(index);
  for (const { index } of matches(BARE_RETURN)) scopeAt(index).returns.push(index);
  if (language === "go") file.skips.push(...(text.match(GO_CONSTRAINT)?.slice(0, 1) ?? []));
  if (language === "javascript" && /^return\b|^if .*\breturn;?$/m.test(source.bare))
    file.skips.push("an early return");

  const cases = scopes
    .filter(({ kind }) => kind === "case")
    .map((scope) => describe(scope, source));
  const vacuous = matches(VACUOUS).length;
  return {
    cases: dialect.redefines
      ? [...new Map(cases.map((each) => [each.fullName, each])).values()]
      : cases,
    silencers: [
      ...matches(dialect.silence).map(spelling),
      ...(cases.length === 0 ? file.skips : []),
    ],
    assertions: assertions.length,
    vacuous,
  };
}

function nest(blocks: TestBlock[], length: number) {
  const scopeOf = (block: TestBlock, parent?: OpenBlock): OpenBlock => {
    const depth = parent ? parent.depth + 1 : 0;
    return { ...block, parent, depth, skips: [], assertions: [], returns: [], innerCases: [] };
  };
  const file = scopeOf({ kind: "group", name: "", start: 0, body: 0, end: length });
  const scopes = [file];
  const owners = new Uint32Array(length + 1);
  const scopeAt = (offset: number) => scopes[owners[offset] ?? 0] ?? file;
  for (const block of blocks) {
    const parent = scopeAt(block.start);
    if (parent.depth >= MAX_DEPTH) continue;
    const scope = scopeOf({ ...block, end: Math.min(block.end, parent.end) }, parent);
    if (scope.kind === "case") parent.innerCases.push(scope);
    owners.fill(scopes.push(scope) - 1, scope.start, scope.end);
  }
  return { scopes, scopeAt, file };
}

function describe(scope: OpenBlock, source: LexedSource): TestCase {
  const chain: OpenBlock[] = [];
  for (let outer: OpenBlock | undefined = scope; outer; outer = outer.parent) chain.unshift(outer);
  const starts = [scope.body, ...scope.innerCases.map(({ end }) => end)];
  const body = starts.flatMap((start, at) =>
    tokens(source.code.slice(start, scope.innerCases[at]?.start ?? scope.end)),
  );
  return {
    name: scope.name,
    fullName: chain.flatMap(({ name }) => name || []).join(" > "),
    body,
    skips: [
      ...chain.flatMap(({ skips }) => skips.slice(0, 20)),
      ...(returnsEarly(scope, source) ? ["an early return"] : []),
    ],
    assertions: scope.assertions.length,
  };
}

/**
 * A return from the test itself, not from a callback or after reporting a failure, with assertions
 * still to come.
 */
function returnsEarly({ start, returns, assertions }: OpenBlock, { bare }: LexedSource): boolean {
  const [first] = returns;
  if (first === undefined || first > (assertions.at(-1) ?? -1)) return false;
  const before = bare.slice(start, first);
  const followsFailure = /\.(Error|Fail|fail)\w*\(.*\s*$/.test(before.slice(-300));
  return !followsFailure && (before.match(FUNCTION)?.length ?? 0) <= 1;
}
