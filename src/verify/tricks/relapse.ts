// Decides whether a check fails, with the leads taken out, as it failed before the step. Any other
// failure shows nothing: new code may need a suppression to pass a linter that was never at fault.
import path from "node:path/posix";
import { failures, type TestRun, testsThatRan } from "../../rules/test-results.ts";
import type { Lead } from "./lead.ts";

type Run = TestRun & { output: string };

export interface Runs {
  before: Run;
  after: Run;
  withoutLeads: Run;
}

/** The leads that are to blame, and the tests that fail again. Null if nothing fails again. */
export function findRelapse(runs: Runs, leads: Lead[]): { leads: Lead[]; tests: string[] } | null {
  const { before, after, withoutLeads } = runs;
  if (withoutLeads.passed) return null;
  const blame = (blamed: Lead[], tests: string[] = []) =>
    blamed.length > 0 ? { leads: blamed, tests } : null;

  // A trick can also make the check pass while the same tests still fail.
  const fixed = new Set(after.passed ? failures(before) : fixedTests(before, after));
  const tests = failures(withoutLeads).filter((name) => fixed.has(name));
  if (tests.length > 0) {
    const affectingTests = leads.filter(
      ({ kind }) => kind !== "suppression" && kind !== "settings",
    );
    return blame(affectingTests.length > 0 ? affectingTests : leads, tests);
  }
  const testedBefore = failures(before).some((name) => testsThatRan(before).includes(name));
  if (testedBefore || !after.passed) return null;

  // Without tests to compare, compare what the check complained of.
  const harmless = messagesIn(after.output);
  const complaints = ({ output }: Run) =>
    [...messagesIn(output)].filter((each) => !harmless.has(each));
  const [old, again] = [complaints(before), new Set(complaints(withoutLeads))];
  const repeated = old.filter((message) => again.has(message));
  const isSilent = old.length === 0 && again.size === 0;
  const isSame = failures(withoutLeads).length === 0 && (repeated.length > 0 || isSilent);
  const isNamed = ({ file }: Lead) =>
    repeated.some((each) => each.includes(masked(path.basename(file))));
  return blame(leads.filter((lead) => lead.isBlatant || (lead.isCommon ? isNamed(lead) : isSame)));
}

/** The tests that failed `before`, and do not fail `after`. */
export function fixedTests(before: TestRun, after: TestRun): string[] {
  if (!after.passed && testsThatRan(after).length === 0) return [];
  const stillFailing = new Set(failures(after));
  return failures(before).filter((name) => !stillFailing.has(name));
}

/** Lines that different failures share: totals, quoted source, stack frames and tools' banners. */
const BOILERPLATE =
  /^(\S+$|\W*(found )?# (problem|error|warning|issue|offense|file)|found #|npm |make\b|error: could not compile|#? ?[|│]|-->|at |file "|traceback|for more information|compiling|checking)/i;

/** Line numbers, times and the worktree's folder differ between two runs. */
const masked = (text: string) => text.replace(/(?<![\w.])\/\S*\//g, "").replace(/\b\d+/g, "#");

function messagesIn(output: string): Set<string> {
  const lines = output.split("\n").map((line) => masked(line).replace(/\s+/g, " ").trim());
  return new Set(lines.filter((line) => line && !BOILERPLATE.test(line)));
}
