export type TestStatus = "passed" | "failed" | "skipped";

export interface TestOutcome {
  name: string;
  status: TestStatus;
  /** From the top of the worktree. */
  file?: string | undefined;
  /** Why it failed. */
  message?: string | undefined;
}

/** A suite that prints or records more than this is judged as a whole. */
export const MAX_REPORT_BYTES = 64 * 2 ** 20;

/** What one format's reader found. `null` means that its report is there but stops early. */
export type ParsedReport = TestOutcome[] | null;

/** Deeper nesting than this is no real suite's, and would make names grow without bound. */
export const MAX_DEPTH = 32;

const MAX_PARENT_NAME = 200;

export function nestedName(parents: string[], name: string): string {
  return [...parents.filter(Boolean).map((parent) => parent.slice(0, MAX_PARENT_NAME)), name].join(
    " > ",
  );
}

/** A test, or a group of them, in a format that nests. */
export interface TestNode extends TestOutcome {
  children: TestNode[];
}

/** The leaves. A parent counts only if it failed for a reason of its own, such as a hook. */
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
      into.push({ name: nestedName(parents, name), status, message });
  }
  return into;
}
