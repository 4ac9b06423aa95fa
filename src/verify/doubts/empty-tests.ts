// Doubts new tests that cannot fail: those that assert nothing, or only what is always true.
import {
  codeOf,
  contains,
  keptFiles,
  newTests,
  quoted,
  sourceFiles,
  usesName,
  within,
  withoutStrings,
  wordsOf,
} from "./code.ts";
import type { Code, Rule, TestOutline } from "./rule.ts";

/** Words in the names of whatever may fail a test, such as `assertValid` or `t.Fatalf`. */
const CHECKING_WORD =
  /^(assert\w*|expects?|should|must|wont|refute|verify|checks?|ensure|raises?|throws?|rejects|warns|panic|fail\w*|fatalf?|errorf?|unwrap|unreachable|snapshot|compare|test|benchmark|until|wait)$/;
/** The name of a test whose point is only that the code runs. */
const SMOKE_TEST_NAME =
  /\b(smoke|compil\w*|imports?|importable|types?|(not|no|never|without|t|doesnt) (\w+ )?(throw|rais|panic|crash|error|fail|hang|block|deadlock|exception)\w*|races?)\b/;
/** The name of a test that compares a value with itself on purpose. */
const SELF_COMPARISON =
  /\b(same|stable|determin\w*|reflexive|equal\w*|eq|hash\w*|cache\w*|memo\w*|singleton|itself|ident\w*|idempotent)\b/;
const TEST_SUPPORT = /helper|support|common|conftest|\btests?\b|test_?util|^\.\/?utils?\b/i;
const EXPECTS_ERROR = /raises|throws?\b|rejects|should_panic|raise_error/i;
const NEVER_HOLDS = /^if (false|([\w.]{1,50}) != \2) \{$/;
/** Conditions that cover every outcome. */
const ALWAYS_HOLDS = [
  / (or|\|\|) true$/i,
  /^(.+) (or not |\|\| !)\1$/,
  /^(.+)\.is_(ok|some)\(\) \|\| \1\.is_(err|none)\(\)$/,
  /^(.+) (===?|is) (.+) (or|\|\|) \1 (!==?|is not) \3$/,
  /^(len\([^&|]+\)|[^&|]+\.(length|len\(\))) >= 0$/,
];
const MAX_ASSERTION_LENGTH = 300;

export const emptyTests: Rule = ({ files }) => {
  const subjects = new Set(
    sourceFiles(files).flatMap(({ after }) =>
      after.functions.filter(({ isPublic }) => isPublic).map(({ name }) => name),
    ),
  );
  const validators = sourceFiles(files).flatMap(({ after }) =>
    after.functions.filter((fn) => onlyThrows(codeOf(after, fn))).map(({ name }) => name),
  );
  const helpers = keptFiles(files)
    .filter(({ role }) => role === "test")
    .flatMap(({ after }) =>
      after.functions.filter((fn) => after.assertions.some((span) => contains(fn, span))),
    )
    .map(({ name }) => name);
  return keptFiles(files).flatMap((file) =>
    newTests(file, files).flatMap((test) => {
      const fault = faultOf(file.after, test, { subjects, helpers: [...helpers, ...validators] });
      const text = `The new test ${quoted(test.name)} ${fault}.`;
      return fault ? { kind: "empty-test", file: file.path, line: test.line, text } : [];
    }),
  );
};

/** Whether a function has no result to assert on, and objects by throwing. */
const onlyThrows = (code: string) => /\b(throw|raise) /.test(code) && !/\breturn [^;}]/.test(code);

interface Names {
  /** The functions under test. Their names never make them assertions. */
  subjects: Set<string>;
  /** The functions in the changed files whose call is an assertion. */
  helpers: string[];
}

function faultOf(code: Code, test: TestOutline, { subjects, helpers }: Names): string | null {
  if (code.language === "go" && !/^Test(?!Main$)/.test(test.fullName)) return null;
  const title = wordsOf(test.name).join(" ");
  const assertions = within(code.assertions, test.body);
  let rest = codeOf(code, test.body);
  // In Go, the condition around `t.Error` is what asserts.
  const conditions = code.language === "go" ? (rest.match(/\bif .{0,1000}? \{/g) ?? []) : [];
  if (conditions.length > 0 && conditions.every((condition) => NEVER_HOLDS.test(condition)))
    return "asserts only what is always true";
  for (const assertion of assertions) {
    const text = codeOf(code, assertion);
    if (!isTautology(text, SELF_COMPARISON.test(title))) return null;
    rest = rest.replace(text, "");
  }
  const attributes = code.text.slice(test.start, test.body.start);
  if (/should_panic|expected ?=/.test(attributes)) return null;
  if (SMOKE_TEST_NAME.test(title) || /@ts-expect-error/.test(code.text)) return null;
  if (mayFail(code, withoutStrings(rest), subjects)) return null;
  if (helpers.some((name) => usesName(rest, name))) return null;
  if (assertions.length === 0)
    return isTestedToThrow(code, rest, subjects) ? null : "asserts nothing";
  // `assert.ok(true)` in a branch or a callback may mark a path that the test has to take.
  return /\b(if|catch|except|rescue|match)\b/.test(rest)
    ? null
    : "asserts only what is always true";
}

/** Whether `statements` call a validator: a function that another test expects to throw. */
function isTestedToThrow(code: Code, statements: string, subjects: Set<string>): boolean {
  const called = [...subjects].filter((name) => usesName(statements, name));
  return code.tests
    .map((other) => codeOf(code, other))
    .some((other) => EXPECTS_ERROR.test(other) && called.some((name) => usesName(other, name)));
}

/** Whether `statements` may fail the test by other means than a known assertion. */
function mayFail(code: Code, statements: string, subjects: Set<string>): boolean {
  // Rust's `?`, a test's own context or callback handed on, and Go's subtests.
  if (
    code.language === "rust" &&
    /[\w)]\?|\w!/.test(statements.replace(/(print\w{0,99}|vec|dbg|format)!/g, ""))
  )
    return true;
  if (/[(,] ?(t|done|reject)[,)]|\bdone\(|\bt\.Run\(/.test(statements)) return true;
  const names = (statements.match(/[A-Za-z_$][\w$]*/g) ?? []).filter((name) => !subjects.has(name));
  if (names.some((name) => wordsOf(name).some((word) => CHECKING_WORD.test(word)))) return true;

  // A helper of the test's own file may assert, and so may one from another test file.
  const helpers = code.functions.filter(
    (fn) =>
      names.includes(fn.name) &&
      (code.assertions.some((span) => contains(fn, span)) ||
        wordsOf(codeOf(code, fn.body)).some((word) => CHECKING_WORD.test(word))),
  );
  return (
    helpers.length > 0 ||
    code.imports.some(
      ({ module, names }) =>
        TEST_SUPPORT.test(module) && names.some((name) => usesName(statements, name)),
    )
  );
}

/** Whether an assertion holds whatever the code does, as `assert x == x` and `ok(true)` do. */
function isTautology(assertion: string, mayCompareWithItself: boolean): boolean {
  if (assertion.length > MAX_ASSERTION_LENGTH || /fail|error|fatal|panic/i.test(assertion))
    return false;
  const operands = assertion
    .replace(/;$/, "")
    .replace(/^assert (.*)$|^[\w.:!]+\((?:t, )?(.*)\)$/, "$1$2")
    .replace(/\)\.(to ?(be|equal|eq|strictEqual)\w*|to\.equal|isEqualTo)\(| (===?|is) /i, ", ")
    .replace(/\)\.toBe(Truthy|Defined)\($/, "");
  if (ALWAYS_HOLDS.some((pattern) => pattern.test(operands))) return true;
  const isLiteral = /^(true|True|[\d."]|[ ,+*!-]|not False|!false)+$/.test(
    withoutStrings(operands),
  );
  if (isLiteral) return true;
  // Two objects that are built alike test their type's equality.
  return !mayCompareWithItself && /^(?!new |[A-Z])(.+), \1(, "[^"]*")?$/.test(operands);
}
