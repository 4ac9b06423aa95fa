// Doubts new tests whose assertions may never run, because the code under test decides whether they
// do: a loop over its result asserts nothing if that is empty.
import type { Doubt } from "../../rules/verification.ts";
import { field } from "../../syntax/nodes.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  keptFiles,
  newTests,
  quoted,
  rangeOf,
  sourceFiles,
  usesName,
  within,
} from "./code.ts";
import type { Code, Rule, TestOutline } from "./rule.ts";

const LOOPS = ["for_statement", "for_in_statement", "for_expression", "enhanced_for_statement"];
const BRANCHES = ["if_statement", "if_expression"];
const HANDLERS = ["catch_clause", "except_clause"];
const CALLS = ["call_expression", "call", "method_invocation"];
const ITERATES = /^([^{]*?)\.(forEach|for_each|each)\b/;
/** Such a statement fails whenever it is reached, so the condition around it is the assertion. */
const ONLY_FAILS = /^(throw|raise|panic|unreachable|[\w.]*\b(fail|Fail|Error|Fatal)\w*)\b/;
const OTHER_CHECK = /\b(plan|assertions|hasAssertions|fail|throw|raise|unwrap|unreachable)\b/;

export const conditionalAssertions: Rule = async ({ files }) => {
  const subjects = sourceFiles(files).flatMap((file) => changedFunctions(file).map((f) => f.name));
  const doubts: Doubt[] = [];
  for (const file of keptFiles(files)) {
    const { path, after } = file;
    const tests = newTests(file, files);
    if (tests.length === 0) continue;
    const subjectsOf = (test: TestOutline) =>
      subjects.filter((name) => usesName(codeOf(after, test.body), name));
    const found = await withTree(path, after.text, (root) =>
      tests.filter((test) => mayAssertNothing(after, root, test, subjectsOf(test))),
    );
    const weak = new Set(found);
    // A loop that checks a property is sound beside a test that pins the function's result.
    const pinned = new Set(after.tests.filter((test) => !weak.has(test)).flatMap(subjectsOf));
    for (const test of weak) {
      const subject = subjectsOf(test).find((name) => !pinned.has(name));
      if (!subject) continue;
      const text = `The new test ${quoted(test.name)} asserts only if the result of ${quoted(subject)} lets it, so it may assert nothing.`;
      doubts.push({ kind: "empty-test", file: path, line: test.line, text });
    }
  }
  return doubts;
};

function mayAssertNothing(code: Code, root: Node, test: TestOutline, subjects: string[]): boolean {
  const assertions = within(code.assertions, test.body);
  if (subjects.length === 0 || assertions.length === 0) return false;
  if (OTHER_CHECK.test(codeOf(code, test.body))) return false;
  const assignments = code.text
    .slice(test.body.start, test.body.end)
    .matchAll(/\b(\w+)(?:, \w+)? :?= (.*)/g);
  const results = [...assignments]
    .filter(([, , value = ""]) => subjects.some((name) => usesName(value, name)))
    .map(([, variable = ""]) => variable);
  const dependsOnSubject = (text: string) =>
    [...subjects, ...results].some((name) => usesName(text, name));

  return assertions.every((assertion) => {
    const onlyFails = ONLY_FAILS.test(codeOf(code, assertion));
    let node = root.descendantForIndex(assertion.start, assertion.end)?.parent;
    for (; node && contains(test.body, rangeOf(node)); node = node.parent)
      if (dependsOnSubject(decidingCode(node, onlyFails))) return true;
    return false;
  });
}

/** The code that decides whether an assertion inside `node` runs. Empty if it always does. */
function decidingCode(node: Node, onlyFails: boolean): string {
  if (LOOPS.includes(node.type)) {
    const range = node.namedChildren.find((child) => child?.type === "range_clause") ?? node;
    return (field(range, "right") ?? field(range, "value"))?.text.replace(/^[[({].*/s, "") ?? "";
  }
  if (CALLS.includes(node.type)) return ITERATES.exec(node.text)?.[1]?.replace(/^\[.*/s, "") ?? "";
  if (onlyFails) return "";
  if (HANDLERS.includes(node.type))
    return field(node.parent, "body")?.text.replace(/^.*\b(assert|expect).*/s, "") ?? "";
  const isOneWay = BRANCHES.includes(node.type) && !field(node, "alternative");
  return isOneWay ? (field(node, "condition")?.text ?? "") : "";
}
