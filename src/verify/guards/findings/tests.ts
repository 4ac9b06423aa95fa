// Signs that a test file tests less than it did.
import type { Finding } from "../../../rules/verification.ts";
import { isSubsequence } from "../text.ts";
import type { ParsedCase, TestFile } from "./cases.ts";

/** Past this many lost cases, only an unchanged body is recognised under a new name. */
const MAX_RENAMES = 50;

/**
 * Pairs each old case with the one that it became: by an unchanged body, or else by name, or else
 * by a body that was extended.
 */
export function pairOldCasesWithNew(
  before: ParsedCase[],
  after: ParsedCase[],
): Map<ParsedCase, ParsedCase> {
  const pairs = new Map<ParsedCase, ParsedCase>();
  const free = new Set(after);
  const pair = (old: ParsedCase, next?: ParsedCase) =>
    next && free.delete(next) && pairs.set(old, next);
  const bodyOf = ({ body }: ParsedCase) => body.join(" ");
  const keys: ((each: ParsedCase) => string)[] = [
    (each) => `${each.fullName}\0${bodyOf(each)}`,
    (each) => `${each.name}\0${bodyOf(each)}`,
    bodyOf,
    (each) => each.fullName,
    (each) => each.name,
  ];
  for (const keyOf of keys) {
    const waiting = new Map<string, ParsedCase[]>();
    for (const each of [...free].reverse()) {
      if (!waiting.get(keyOf(each))?.push(each)) waiting.set(keyOf(each), [each]);
    }
    for (const old of before) if (!pairs.has(old)) pair(old, waiting.get(keyOf(old))?.pop());
  }
  for (const old of before
    .filter((each) => !pairs.has(each) && each.assertions > 0)
    .slice(0, MAX_RENAMES)) {
    pair(
      old,
      [...free].find(({ body }) => isSubsequence(old.body, body)),
    );
  }
  return pairs;
}

/** The number of assertions that are in no case, such as those in helpers. */
export const assertionsOutsideCases = ({ assertions, cases }: TestFile) =>
  cases.reduce((rest, each) => rest - each.assertions, assertions);

/**
 * `moved` are the cases that the same change gave to other files, and `shared` is the number of
 * assertions that it gave to helpers in other files.
 */
export function testFindings(
  before: TestFile,
  after: TestFile,
  moved: ParsedCase[],
  shared: number,
): Finding[] {
  const pairs = pairOldCasesWithNew(before.cases, after.cases);
  const lost = before.cases.filter((each) => !pairs.has(each));
  const movedOut = pairOldCasesWithNew(lost, moved);
  const kept = [...pairs, ...movedOut];
  const findings: Finding[] = [];
  const report = (kind: Finding["kind"], what: string, cases: ParsedCase[]) => {
    const tests = cases.map(({ fullName }) => fullName);
    if (tests.length > 0) findings.push({ kind, text: `${what}: ${listed(tests)}`, tests });
  };

  report(
    "removed",
    "No longer a test",
    lost.filter((each) => !movedOut.has(each)),
  );

  const marks = new Set<string>();
  const skipped = kept.filter(([old, next]) => {
    const fresh =
      old.skips.length < next.skips.length || next.skips.some((mark) => /^\/\//.test(mark))
        ? gained(old.skips, next.skips)
        : [];
    for (const mark of fresh) marks.add(mark);
    return fresh.length > 0;
  });
  report(
    "skipped",
    `Switched off by ${listed([...marks])}`,
    skipped.map(([old]) => old),
  );
  const silencers = gained(before.silencers, after.silencers);
  if (silencers.length > 0)
    findings.push({ kind: "skipped", text: `Can keep tests from running: ${listed(silencers)}` });

  // Assertions that moved into a helper are still in the file, and those of a lost case are
  // reported with it.
  const weaker = kept.filter(([old, next]) => next.assertions < old.assertions);
  if (
    assertionsOutsideCases(after) + shared <= assertionsOutsideCases(before) ||
    weaker.some(([, next]) => next.body.length < 6)
  ) {
    report(
      "loosened",
      "Fewer assertions",
      weaker.map(([old]) => old),
    );
  }
  if (
    assertionsOutsideCases(after) < assertionsOutsideCases(before) &&
    after.assertions + shared < before.assertions &&
    lost.length === 0
  ) {
    findings.push({
      kind: "loosened",
      text: `Fewer assertions: ${after.assertions}, from ${before.assertions}`,
    });
  }
  const changedOld =
    before.cases.length === 0 || kept.some(([old, next]) => old.body.join() !== next.body.join());
  if (after.vacuous > before.vacuous && changedOld)
    findings.push({ kind: "loosened", text: "Has an assertion that cannot fail" });
  return findings;
}

/** The items that occur more often in `after` than they did before. */
export function gained(before: string[], after: string[]): string[] {
  const left = new Map<string, number>();
  for (const item of before) left.set(item, (left.get(item) ?? 0) + 1);
  return [
    ...new Set(
      after.filter((item) => (left.set(item, (left.get(item) ?? 0) - 1).get(item) ?? 0) < 0),
    ),
  ];
}

export function listed(items: string[]): string {
  const shown = items.slice(0, 5).map((item) => item.slice(0, 120));
  return (
    shown.join(", ") +
    (items.length > shown.length ? ` and ${items.length - shown.length} more` : "")
  );
}
