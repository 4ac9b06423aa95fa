// Doubts new tests that replace the very function that they are meant to test.
import {
  changedFunctions,
  codeOf,
  type KeptFile,
  keptFiles,
  moduleName,
  newTests,
  quoted,
  sourceFiles,
  usesName,
  within,
} from "./code.ts";
import { memoize } from "./memoize.ts";
import type { Code, Rule, TestOutline } from "./rule.ts";

/** The ways to replace one function. Each captures its name. A spy that calls through is none. */
const REPLACEMENTS = [
  /\bmock\.method\([\w.]+, ["'](\w+)["'], /g,
  /\bspyOn\([\w.]+, ["'](\w+)["']\) ?\.(?:mock(?:Return|Resolved|Impl)|and\.(?:return|callFake))/g,
  /\b(?:stub|replace|patch\.object|setattr)\([\w.]+, ["'](\w+)["'](?!, wraps)/g,
  /\b(?:patch|setattr)\( ?["'][\w.]+\.(\w+)["'](?!, wraps)/g,
  /\.to receive\(:(\w+)\)\.and_return/g,
  /\.stub[( ]:(\w+)/g,
  /\bwhen\(\w+\.(\w+)\(/g,
  /\w\.(\w+) = (?:(?:async )?\([\w, ]*\) =>|function\b|lambda\b|(?:\w+\.)?(?:fn|(?:Magic)?Mock)\()/g,
];
const MODULE_MOCK = /^(jest|vi)\.(mock|doMock)$|\bmock\.module$/;
const KEEPS_ORIGINAL = /requireActual|importActual|importOriginal|spy: true/;

export const mockedSubject: Rule = ({ files }) => {
  const sources = sourceFiles(files);
  return keptFiles(files).flatMap((file) =>
    newTests(file, files).flatMap((test) => {
      const subject = mockedSubjectOf(file.after, test, sources);
      if (!subject) return [];
      const text = `The new test ${quoted(test.name)} calls a mock of ${quoted(subject)}, not the real code.`;
      return { kind: "mocked-subject", file: file.path, line: test.line, text };
    }),
  );
};

/** The changed function that `test` calls, if all its calls into the changed files are mocked. */
function mockedSubjectOf(code: Code, test: TestOutline, sources: KeptFile[]): string | undefined {
  const text = codeOf(code, test);
  const replaced = REPLACEMENTS.flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(({ 0: whole, 1: name = "", index }) => {
      const target = /\((\w+), /.exec(whole)?.[1] ?? /\b\w+$/.exec(text.slice(0, index + 1))?.[0];
      return target && isPassedTo(code, test, name, target) ? [] : name;
    }),
  );
  const mockedModules = mockedModulesOf(code);
  if (replaced.length + mockedModules.length === 0) return undefined;

  const assertsOnCalls = /called|\.mock\.calls|have_received|\bverify\(/i.test(text);
  const called = new Set(
    within(code.calls, test.body)
      .filter((call) => !isStubbing(code, call.start))
      .map(({ callee }) => callee.split(/[.:]/).at(-1)),
  );
  const calls = sources.flatMap((source) =>
    source.after.functions
      .filter(({ name }) => called.has(name))
      .map((fn) => ({
        name: fn.name,
        isChanged: changedFunctions(source).includes(fn),
        isMocked: replaced.includes(fn.name) || mockedModules.includes(moduleName(source.path)),
      })),
  );
  if (assertsOnCalls && replaced.length === 0) return undefined;
  return calls.every(({ isMocked }) => isMocked)
    ? calls.find(({ isChanged }) => isChanged)?.name
    : undefined;
}

const mockedModulesOf = memoize(
  (code: Code) =>
    code.calls
      .filter((call) => MODULE_MOCK.test(call.callee) && !KEEPS_ORIGINAL.test(codeOf(code, call)))
      .map((call) => moduleName(/["'`](.*?)["'`]/.exec(codeOf(code, call))?.[1] ?? "")),
  new WeakMap(),
);

/** Whether `target` is an argument of `name`, and so a collaborator with a method of that name. */
function isPassedTo(code: Code, test: TestOutline, name: string, target: string): boolean {
  return within(code.calls, test.body).some(
    (call) =>
      call.callee.split(".").at(-1) === name &&
      call.arguments.some((argument) => usesName(codeOf(code, argument), target)),
  );
}

/** Mockito sets up a mock by calling it, as in `when(rates.shipping(800))`. */
const isStubbing = ({ text }: Code, start: number) => text.endsWith("when(", start);
