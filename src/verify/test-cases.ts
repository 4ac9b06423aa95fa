// Finds the test cases that a change added, lost, moved or renamed, by parsing its files.
import type { Repository } from "../git/repository.ts";
import type { Change } from "../rules/verification.ts";
import type { Test } from "../syntax/outline.ts";
import { type FileText, readChanges } from "./source-changes.ts";

/** Each lost case is compared with each new one. Past this many pairs, no move is recognised. */
const MAX_PAIRS = 1_000_000;

export interface Case extends Pick<Test, "name" | "fullName" | "line" | "endLine" | "skipped"> {
  path: string;
  /** The case's body, without its layout and its closing bracket. */
  code: string;
}

export interface CaseChanges {
  /** Every case that the changed files had before. */
  old: Case[];
  /** Cases that have another file or name, and the same code, perhaps with more at its end. */
  moved: { from: Case; to: Case }[];
  added: Case[];
  lost: Case[];
}

export async function caseChanges(repository: Repository, changes: Change[]): Promise<CaseChanges> {
  const [old, now]: [Case[], Case[]] = [[], []];
  for (const { path, role, before, after } of await readChanges(repository, changes)) {
    // Rust keeps tests in its source files.
    if (role !== "test" && !path.endsWith(".rs")) continue;
    old.push(...(await casesIn(path, before)));
    now.push(...(await casesIn(path, after)));
  }
  const missingFrom = (cases: Case[], others: Case[]) => {
    const keyOf = ({ path, fullName }: Case) => `${path}\0${fullName}`;
    const keys = new Set(others.map(keyOf));
    return cases.filter((each) => !keys.has(keyOf(each)));
  };
  const [lost, added] = [new Set(missingFrom(old, now)), new Set(missingFrom(now, old))];
  const moved: CaseChanges["moved"] = [];
  for (const from of lost.size * added.size <= MAX_PAIRS ? lost : []) {
    const copies = [...added].filter(
      ({ code, skipped }) => skipped === from.skipped && `${code} `.startsWith(`${from.code} `),
    );
    const to =
      copies.find(({ name }) => name === from.name) ??
      copies.find(({ code }) => code === from.code) ??
      copies[0];
    if (!to) continue;
    moved.push({ from, to });
    lost.delete(from);
    added.delete(to);
  }
  return { old, moved, added: [...added], lost: [...lost] };
}

async function casesIn(path: string, file: FileText | null): Promise<Case[]> {
  const tests = (await file?.outline())?.tests ?? [];
  return tests.map(({ name, fullName, line, endLine, skipped, body }) => {
    const text = file?.text.slice(body.start, body.end) ?? "";
    const code = text.replace(/\}$/, "").replace(/\s+/g, " ").trim();
    return { path, name, fullName, line, endLine, skipped, code };
  });
}

/**
 * If a runner's name for a test (`result`) is that of the case `name`, what follows the case's name
 * in it, such as a parameter or a subtest. Otherwise null.
 */
export function suffixAfter(result: string, name: string): string | null {
  const at = name ? result.lastIndexOf(name) : -1;
  const suffix = result.slice(at + name.length);
  const isWhole = at >= 0 && !/\w/.test(result.charAt(at - 1)) && /^($|[[/.]| [(>[])/.test(suffix);
  return isWhole ? suffix : null;
}

/**
 * The `vanished` tests that did not merely get a new name. A renamed test counts only if it is
 * among the `arrivals`, the tests that pass under a name that is new, and each arrival stands for
 * one test.
 */
export function withoutRenamed(
  vanished: string[],
  arrivals: string[],
  renames: [from: string, to: string][],
): string[] {
  const free = new Set(arrivals);
  return vanished.filter(
    (name) =>
      !renames.some(([from, to]) => {
        const suffix = suffixAfter(name, from);
        const successor =
          suffix !== null && [...free].find((now) => suffixAfter(now, to) === suffix);
        return successor && free.delete(successor);
      }),
  );
}
