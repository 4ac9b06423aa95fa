// Reads the test cases in a step's changed files, and tells the step's own from the old ones.
import { contains, textAt } from "../../syntax/nodes.ts";
import type { Outline, Span } from "../../syntax/outline.ts";
import { applyEdits } from "../../text/edits.ts";
import { isNamedLikeTest } from "../guards/layout.ts";
import { docCommentsIn, exampleAsserts, hasExample, sameFunctionIn } from "./doctests.ts";
import { hasLineIn, type ParsedChange, type Version, wordsIn } from "./files.ts";

export interface TestCase extends Span {
  file: string;
  /** A `script` is a test file without named cases, which passes by exiting 0. */
  kind: "case" | "doctest" | "script";
  name: string;
  /** The test's name after those of the suites around it, joined by ` > `. */
  fullName: string;
  /** The step added this test, or added to it or to the table that it reads. */
  isOwn: boolean;
  asserts: boolean;
  /** The test is written inside new source code, so it does not exist once that is undone. */
  isInNewCode: boolean;
}

/** Assertion helpers are usually in files that the step did not change, and so known by name. */
const HELPER_NAME = /(^|[.:])_*(assert|expect|check|verify|must|should|require[A-Z_])\w*!?$/;
/** What makes a test expect something without an assertion. */
const EXPECTS = /#\[should_panic|\bexpected\s*=\s*\w+\.class|\/\/ (Unordered o|O)utput:/;
/** The words of an assertion that say nothing about the code, as in `assert.ok(true)`. */
const CONSTANT_WORD =
  /^(assert\w*|expect|self|t|ok|not|is|to(be|equal)?(truthy|falsy)?|(deep|strict|not)*equals?|true|false|null|none|nil)$/i;

export function testCasesIn(files: ParsedChange[]): TestCase[] {
  const helpers = new Set(
    files.flatMap(({ role, after }) => (after ? assertingHelpers(after, role === "test") : [])),
  );
  return files.flatMap((file) => [...casesIn(file, helpers), ...doctestsIn(file)]);
}

function casesIn(file: ParsedChange, helpers: Set<string>): TestCase[] {
  const { path, role, before, after } = file;
  const outline = after?.outline;
  if (!outline || !(role === "test" || (role === "source" && outline.language === "rust")))
    return [];
  const { text } = after;
  const added = addedCodeLines(file, text, outline);
  const assertions = [
    ...outline.assertions.filter((each) => !isConstant(each, text, outline)),
    ...outline.calls.filter(
      (call) =>
        !outline.assertions.some((each) => contains(each, call)) &&
        (helpers.has(call.callee.replace(/^.*[.:]/m, "")) || HELPER_NAME.test(call.callee)),
    ),
  ];
  const common = { file: path, isInNewCode: role === "source" && !before };

  if (outline.tests.length === 0) {
    if (role !== "test") return [];
    const isHelper = (span: Span) =>
      !isNamedLikeTest(path) && outline.functions.some((each) => contains(each, span));
    const script = {
      kind: "script",
      name: path,
      fullName: path,
      isOwn: true,
      asserts: true,
    } as const;
    return assertions
      .filter((each) => hasLineIn(added, each) && !isHelper(each))
      .map((each) => ({ ...each, ...common, ...script }));
  }

  const tables = outline.declarations.filter(
    (each) =>
      hasLineIn(added, each) &&
      !outline.imports.some((imported) => contains(each, imported)) &&
      !outline.tests.some((test) => contains(each, test)) &&
      (role === "test" || outline.testOnly.some((span) => contains(span, each))),
  );
  return outline.tests.map((test) => {
    const code = textAt(text, test);
    const words = wordsIn(code);
    return {
      ...test,
      ...common,
      kind: "case",
      isOwn: hasLineIn(added, test) || tables.some(({ name }) => words.has(name)),
      asserts: EXPECTS.test(code) || assertions.some((each) => contains(test, each)),
    };
  });
}

function doctestsIn({ path, role, addedLines, before, after }: ParsedChange): TestCase[] {
  if (role !== "source" || !after) return [];
  const examples = (text: string) => text.slice(text.search(/>>> |```/));
  const old = new Set(before ? docCommentsIn(before).map(({ text }) => examples(text)) : []);
  return docCommentsIn(after)
    .filter(hasExample)
    .map((doc) => {
      const name = doc.name || path.replace(/(\/__init__)?\.\w+$/, "").replace(/^.*\//, "");
      return {
        ...doc,
        ...{ file: path, kind: "doctest", name, fullName: name },
        isOwn: hasLineIn(addedLines, doc) && !old.has(examples(doc.text)),
        asserts: exampleAsserts(doc),
        isInNewCode: doc.subject ? !sameFunctionIn(before, doc.subject) : !before,
      };
    });
}

/** The added lines that hold more than comments and brackets. */
function addedCodeLines({ addedLines }: ParsedChange, text: string, outline: Outline): Set<number> {
  const comments = outline.comments.filter((each) => !EXPECTS.test(each.text));
  const lines = applyEdits(
    text,
    comments.map((each) => ({ ...each, text: each.text.replace(/[^\n]/g, "") })),
  ).split("\n");
  return new Set([...addedLines].filter((line) => /[^\s(){};,]/.test(lines[line - 1] ?? "")));
}

/** Whether an assertion compares only constants, and so holds whatever the code does. */
function isConstant(assertion: Span, text: string, { literals }: Outline): boolean {
  const blanks = literals
    .filter((each) => contains(assertion, each) && !/[{$]/.test(each.value))
    .map(({ start, end }) => ({
      start: start - assertion.start,
      end: end - assertion.start,
      text: " ",
    }));
  const words = wordsIn(applyEdits(textAt(text, assertion), blanks));
  return [...words].every((word) => CONSTANT_WORD.test(word));
}

/** The names of the functions in test code that assert something. */
function assertingHelpers({ text, outline }: Version, isTestFile: boolean): string[] {
  if (!outline) return [];
  const assertions = outline.assertions.filter((each) => !isConstant(each, text, outline));
  return outline.functions
    .filter((each) => isTestFile || outline.testOnly.some((span) => contains(span, each)))
    .filter((each) => assertions.some((assertion) => contains(each, assertion)))
    .map(({ name }) => name);
}
