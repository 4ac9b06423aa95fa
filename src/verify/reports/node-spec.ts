import {
  flatten,
  MAX_DEPTH,
  type ParsedReport,
  type TestNode,
  type TestOutcome,
} from "./outcome.ts";

const RESULT = /^( *)([✔✖﹣⚠▶]) (.*) \(\d+(\.\d+)?ms\)( # .*)?$/s;

/** Parses the `spec` reporter of `node --test`, which is the default from Node 23 on. */
export function readNodeSpec(lines: string[]): ParsedReport {
  const outcomes: TestOutcome[] = [];
  /** Subtest results by depth. Node prints them before their parent's result. */
  let waiting: TestNode[][] = [];
  const failures = new Set<string>();
  let [isRecap, isUnderWay] = [false, false];

  for (const line of lines) {
    if (/^ℹ tests \d+$/.test(line)) {
      flatten(waiting.flat(), [], outcomes);
      [waiting, isUnderWay] = [[], false];
    }
    isRecap ||= line === "✖ failing tests:";
    const [, margin = "", mark, name = "", fraction, directive] = RESULT.exec(line) ?? [];
    if (!mark || (isRecap && failures.has(line))) continue;
    if (isRecap) failures.clear();
    isRecap = false;
    const depth = margin.length >> 1;
    if (depth > MAX_DEPTH) return null;
    if (mark === "✖" || mark === "⚠") failures.add(line.trimStart());
    const status = directive || mark === "﹣" ? "skipped" : mark === "✖" ? "failed" : "passed";
    const children = waiting.splice(depth + 1).flat();
    waiting[depth] ??= [];
    waiting[depth].push({ name, status, children });
    // Mocha prints the same marks, but only Node prints fractions of a millisecond.
    isUnderWay ||= fraction !== undefined;
  }
  return isUnderWay ? null : outcomes;
}
