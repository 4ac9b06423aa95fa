// The types and helpers that all test report parsers share.
import { DataTooLarge } from "../../text/data.ts";

export type TestStatus = "passed" | "failed" | "skipped";

export interface TestOutcome {
  name: string;
  status: TestStatus;
  /** The test's file, relative to the worktree. */
  file?: string | undefined;
  /** The failure message, if the test failed. */
  message?: string | undefined;
}

/** A check that records more results than this is judged by its exit status alone. */
export const MAX_REPORT_BYTES = 64 * 2 ** 20;

/** The tests that a parser found. Null means that a report began but did not finish. */
export type ParsedReport = TestOutcome[] | null;

/** The deepest nesting of tests that is read. It keeps test names from growing without bound. */
export const MAX_DEPTH = 32;

const MAX_PARENT_NAME = 200;

/** Each test repeats its groups' names, so a short report could otherwise fill the memory. */
const MAX_REPEATED_CHARS = 64 * 2 ** 20;

/** `testsBefore` is how many tests the report has named so far. */
export function nestedName(parents: string[], name: string, testsBefore = 0): string {
  const groups = parents.filter(Boolean).map((parent) => parent.slice(0, MAX_PARENT_NAME));
  const full = [...groups, name].join(" > ");
  if (testsBefore * (full.length - name.length) > MAX_REPEATED_CHARS)
    throw new DataTooLarge("has too many tests in groups with long names");
  return full;
}

/** A test, or a group of them, in a format that nests. */
export interface TestNode extends TestOutcome {
  children: TestNode[];
}

/**
 * Lists the tests in a tree. A group is listed only if it failed though none of its tests did, as
 * when a hook fails.
 */
export function flatten(
  nodes: TestNode[],
  parents: string[] = [],
  into: TestOutcome[] = [],
): TestOutcome[] {
  for (const { name, status, message, children } of nodes) {
    const start = into.length;
    flatten(children, [...parents, name], into);
    const inside = into.slice(start);
    if (status === "skipped") for (const outcome of inside) outcome.status = "skipped";
    const unexplained =
      status === "failed" && !inside.some((outcome) => outcome.status === "failed");
    if (children.length === 0 || unexplained)
      into.push({ name: nestedName(parents, name, into.length), status, message });
  }
  return into;
}
