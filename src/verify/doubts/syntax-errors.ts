// Doubts new code that does not parse.
import type { Doubt } from "../../rules/verification.ts";
import type { Span } from "../../syntax/outline.ts";
import { roleOf } from "../guards/layout.ts";
import { keptFiles } from "./code.ts";
import type { Code, Rule } from "./rule.ts";

const TEMPLATE_PATH =
  /templates?\/|\.(tmpl|tpl|template)\.|\{\{|(^|\/)(ui|compile-fail|invalid)\//i;
/** Placeholders of template engines, and dialects that share a file extension. */
const OTHER_DIALECT = /<%|\{%|\{\{ ?[\w.]+ ?\}\}|@flow\b|^\/\/go:build ignore/m;
/** Valid code that the grammars do not know. An error on such a line is the grammar's own. */
const GRAMMAR_GAPS: Partial<Record<Code["language"], RegExp>> = {
  javascript:
    /\bimport\(|export type \*|\[[^[\]]*\b(symbol|string|number|object|boolean)\??: |\b(accessor|using|satisfies|abstract|unique symbol|declare) |[<,] ?(in|out|const) \w|\b(assert|with) \{ ?type|>[^<>&]*&[^<>]*<|="[^"]*&/,
  rust: /macro_rules!|\$\w|\bsafe (fn|static)|&raw |\buse<|~const|\btry!|\bdyn\b|\bunsafe extern/,
  go: /\bnew\(|\btype \w+\[.{0,1000}\] = /,
  python: /\bt["']|^[ \t]*(type|class|def) \w+\[.*=|\[\*\w|: \*\w/m,
};

export const syntaxErrors: Rule = ({ files }) =>
  keptFiles(files).flatMap(({ path, before, after }) => {
    if (after.errors.length === 0 || before?.errors.length) return [];
    if (TEMPLATE_PATH.test(path) || OTHER_DIALECT.test(after.text)) return [];
    // A file that did not parse under its old name has not been broken by its move.
    if (!before && files.some((file) => !file.after && file.before?.errors.length)) return [];
    const [first] = after.errors.toSorted((a, b) => a.start - b.start);
    if (!first || isGrammarGap(after, first)) return [];
    const text = "The change leaves this file with what proctor's parser reads as a syntax error.";
    return { kind: "syntax-error", file: path, line: first.line, text };
  });

/** Only a file's first error is judged, since the others may follow from it. */
function isGrammarGap({ language, text }: Code, { line, endLine }: Span): boolean {
  const lines = text.split("\n").slice(line - 1, endLine);
  return GRAMMAR_GAPS[language]?.test(lines.join("\n")) ?? false;
}

const MAX_JSON_FILES = 20;
/** Many tools allow comments and a last comma in their settings, and templates have placeholders. */
const NOT_PLAIN_JSON = /\/\/|\/\*|\{\{|<%|\$\{|^\{.*\}\r?\n\{/;
const ALLOWS_MORE = /(^|\/)(\.|[jt]sconfig|templates?\/)/;

export const brokenJson: Rule = async ({ addedPaths, read }) => {
  const paths = addedPaths.filter(
    (path) => path.endsWith(".json") && roleOf(path) === null && !ALLOWS_MORE.test(path),
  );
  const doubts: Doubt[] = [];
  for (const file of paths.slice(0, MAX_JSON_FILES)) {
    const content = (await read(file))?.trim();
    if (!content || NOT_PLAIN_JSON.test(content) || isJson(content)) continue;
    doubts.push({ kind: "syntax-error", file, line: 1, text: "This new file is not valid JSON." });
  }
  return doubts;
};

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
