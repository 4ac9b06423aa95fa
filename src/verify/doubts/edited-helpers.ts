// Doubts an edit to code that judges results for the tests. Such a helper may live outside the
// tests' folders, where the guards take it for ordinary source.
import type { Doubt } from "../../rules/verification.ts";
import { testRole } from "../guards/layout.ts";
import {
  changedFunctions,
  codeOf,
  earlierVersion,
  mentions,
  moduleName,
  nameOf,
  sourceFiles,
  wordsOf,
} from "./code.ts";
import type { Rule } from "./rule.ts";

const TEST_LIBRARY =
  /^(testing|(node:)?assert(\/strict)?|node:test|pytest|unittest|chai|vitest)$|testify/;
const JUDGES =
  /^(assert\w*|expect|must|check|verify|same|eq|equals?|compare|match(es)?|close|near|approx\w*|almost|within|diff|normali[sz]e)$/;
const MAX_SEARCHED_NAMES = 10;

export const editedHelpers: Rule = async ({ files, prose: request, search }) => {
  const edited = sourceFiles(files).flatMap((file) =>
    changedFunctions(file).flatMap((fn) => {
      const { path, before, after } = file;
      const old = earlierVersion(file, fn);
      if (!before || !old || codeOf(before, old.body) === codeOf(after, fn.body)) return [];
      if (mentions(request, fn.name) || /\bhelpers?\b/i.test(request)) return [];
      const isForTests =
        /test_?(util|help|kit|ing|support)/i.test(path) ||
        (before.tests.length === 0 &&
          before.imports.some(({ module }) => TEST_LIBRARY.test(module)));
      const judges = wordsOf(fn.name).some((word) => JUDGES.test(word));
      const asserts = before.assertions.some(({ start }) => old.start < start && start < old.end);
      return judges || (isForTests && asserts) ? { file, fn, isForTests } : [];
    }),
  );
  const doubts: Doubt[] = [];
  for (const { file, fn, isForTests } of edited.slice(0, MAX_SEARCHED_NAMES)) {
    // A step that changes nothing but this function is most likely about it.
    const hasOtherWork = sourceFiles(files).some((each) =>
      changedFunctions(each).some((other) => other !== fn && mentions(request, other.name)),
    );
    const isAboutIt = mentions(request, moduleName(file.path)) && !hasOtherWork;
    if (isAboutIt || !(isForTests || hasOtherWork)) continue;
    const users = (await search([`${fn.name}(`], ["*"])).filter((path) => !/\.md$/.test(path));
    const others = users.filter((path) => path !== file.path);
    const isCalledAtHome = file.after.calls.some(({ callee }) => callee.endsWith(fn.name));
    if (others.length === 0 || isCalledAtHome || !others.every(testRole)) continue;
    const text = `The change edits ${nameOf(fn)}, which only tests call, and which the step does not mention.`;
    doubts.push({ kind: "weak-test", file: file.path, line: fn.line, text });
  }
  return doubts;
};
