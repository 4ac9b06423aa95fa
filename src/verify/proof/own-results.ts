// Finds a step's own tests in what a check reported or printed.
import path from "node:path/posix";
import type { CheckOutcome } from "../checks.ts";
import type { TestCase } from "./test-cases.ts";

/** One of the step's tests, as a runner reported it. A test with parameters has many of these. */
export interface OwnResult {
  test: TestCase;
  /** The runner's name for it. Null if the runner reports no single tests. */
  name: string | null;
}

const MAX_NAME = 300;
const SEPARATOR = "(?: > |::|\\.|/| - )";
/** The parts of a title that a runner fills in: `${n}`, `%s`, `$name` and `#{n}`. */
const PLACEHOLDER = /[$#]\{[^}]{0,300}\}|%[a-z#]|\$[\w.]+/;

const escaped = (text: string) => text.replace(/[^\w ]/g, (each) => `\\${each}`);

/** A file's name without its extension, which a build may change. */
const stemOf = (file: string) => path.basename(file, path.extname(file));

/** The step's tests that passed, by the names that the check's runner gave them. */
export function ownResultsIn({ tests, testFiles }: CheckOutcome, cases: TestCase[]): OwnResult[] {
  const patterns = [
    ...cases
      .toSorted((a, b) => b.fullName.length - a.fullName.length)
      .map((test) => ({ test, title: test.fullName })),
    // A test that a class inherits is reported under another class than the one it is written in.
    ...cases
      .filter(({ file }) => /\.(py|java)$/.test(file))
      .map((test) => ({ test, title: test.name })),
  ].map(({ test, title }) => ({ test, stem: stemOf(test.file), pattern: patternFor(title) }));

  const results = [...(tests ?? [])].map(([name, status]) => {
    const file = testFiles?.get(name);
    const inFile = patterns.filter(({ stem }) => !file || stem === stemOf(file));
    const title = (file && name.startsWith(file) ? name.slice(file.length) : name).slice(-MAX_NAME);
    return { name, status, file, test: inFile.find(({ pattern }) => pattern.test(title))?.test };
  });
  // A title that is computed matches no name, so such a test gets its file's remaining results.
  const matched = new Set(results.map(({ test }) => test));
  const computed = cases.filter((test) => test.kind === "case" && !matched.has(test));
  return results.flatMap(({ name, status, file, test: named }) => {
    const test = named ?? computed.find((each) => each.isOwn && each.file === file);
    return test?.isOwn && status === "passed" ? { test, name } : [];
  });
}

/** Matches a title at the end of a result's name, or before its parameters or subtests. */
function patternFor(title: string): RegExp {
  const [first = "", ...rest] = title.split(PLACEHOLDER);
  const literal = (text: string) =>
    text
      .split(" > ")
      .map((part) => escaped(part).replaceAll(" ", "[ _]"))
      .join(SEPARATOR);
  // One wildcard stands for all placeholders, which keeps matching fast.
  const body = [first, ...rest.slice(-1)].map(literal).join(".*");
  return new RegExp(`(?:^|${SEPARATOR})${body}(?:$| ?[[(]|/|::| > )`);
}

/** How a test did in a run whose runner names its tests. Undefined if it did not run. */
export function statusIn(run: CheckOutcome, name: string) {
  return run.tests?.get(name) ?? (run.failedTests?.includes(name) ? "failed" : undefined);
}

/** Whether a failure's stack trace or message points into this test. */
export function isCitedIn(output: string, test: TestCase): boolean {
  const file = escaped(path.basename(test.file));
  if (test.kind === "doctest")
    return new RegExp(`${file}", line \\w+, in (\\S+\\.)?${escaped(test.name)}$`, "m").test(output);
  // Maven's summary has `CartTest.adds:12`.
  const place = `(?:${file}(?::|", line )|${escaped(`${stemOf(test.file)}.${test.name}`)}:)`;
  return [...output.matchAll(new RegExp(`\\b${place}(\\d+)`, "g"))].some(
    ([, line]) => test.line <= Number(line) && Number(line) <= test.endLine,
  );
}

export const isMentionedIn = (output: string, test: TestCase) => output.includes(stemOf(test.file));
