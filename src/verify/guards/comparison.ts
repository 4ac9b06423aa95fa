// Compares two versions of a guarded file, to find what an edit did to its tests.
import type { Addition, Finding } from "../../rules/verification.ts";
import { onlyAppends } from "./findings/appended.ts";
import { type ParsedCase, readTestFile, type TestFile, unparsed } from "./findings/cases.ts";
import { ciFindings, settingsFindings } from "./findings/settings.ts";
import { assertionsOutsideCases, pairOldCasesWithNew, testFindings } from "./findings/tests.ts";
import { type FileRole, isCiFile, isNamedLikeTest, languageOf } from "./layout.ts";
import { isSubsequence, tokens } from "./text.ts";

/** How much of a file without cases must be in a new file, for that to count as its new name. */
const MIN_SHARE_OF_LINES = 0.8;

export class Comparison {
  readonly path: string;
  readonly role: FileRole;
  readonly #before: string | null;
  readonly #after: string | null;
  #fresh: ParsedCase[] | undefined;
  readonly #files: [before: TestFile, after: TestFile];

  /** `before` is null for a new file, and `after` is null for a deleted one. */
  static async of(path: string, role: FileRole, before: string | null, after: string | null) {
    const read = (text: string | null) =>
      role === "fixture" ? unparsed(text ?? "") : readTestFile(path, text ?? "");
    return new Comparison(path, role, before, after, [await read(before), await read(after)]);
  }

  private constructor(
    path: string,
    role: FileRole,
    before: string | null,
    after: string | null,
    files: [TestFile, TestFile],
  ) {
    this.path = path;
    this.role = role;
    this.#before = before;
    this.#after = after;
    this.#files = files;
  }

  /**
   * Signs that the edit tests less than before. `others` are the other files in the same change, to
   * which test cases may have moved.
   */
  findings(others: Comparison[] = []): Finding[] {
    const [before, after] = this.#files;
    const moved =
      this.role === "test" ? this.#moveTargets(others).flatMap((other) => other.#newCases()) : [];
    if (this.#after === null) {
      if (this.role === "settings")
        return [{ kind: "changed", text: "Deleted" }, ...settingsFindings(this.#before ?? "", "")];
      if (pairOldCasesWithNew(before.cases, moved).size === 0) {
        const tests = before.cases.map(({ fullName }) => fullName);
        return this.#before === ""
          ? []
          : [{ kind: "removed", text: "Deleted", ...(tests.length > 0 && { tests }) }];
      }
    }
    if (this.role === "fixture") return [];
    if (isCiFile(this.path)) return ciFindings(this.#before ?? "", this.#after ?? "");
    if (before.cases.length > 0 && !after.outline)
      return [{ kind: "removed", text: "Now too large or too deeply nested to find its tests in" }];
    const shared = others
      .filter((other) => other !== this && languageOf(other.path) === languageOf(this.path))
      .reduce((sum, other) => sum + other.#newHelperAssertions, 0);
    const inTests = testFindings(before, after, moved, shared);
    const runsOthers =
      this.role === "settings" || (languageOf(this.path) === "shell" && before.cases.length === 0);
    return runsOthers
      ? [...settingsFindings(this.#before ?? "", this.#after ?? ""), ...inTests]
      : inTests;
  }

  /** If this test file was deleted and all its cases moved, the file that received the most. */
  renameTargetAmong(others: Comparison[]): string | undefined {
    if (this.#after !== null || this.role === "settings") return undefined;
    const targets = this.#moveTargets(others);
    const copy = targets.find((other) => other.#before === null && other.#after === this.#before);
    const [{ cases }] = this.#files;
    if (copy) return copy.path;
    if (cases.length === 0) return targets.find((other) => other.#isNearCopyOf(this))?.path;
    const kept = new Set(
      pairOldCasesWithNew(
        cases,
        targets.flatMap((other) => other.#newCases()),
      ).values(),
    );
    if (kept.size < cases.length) return undefined;
    const share = (other: Comparison) =>
      other.#files[1].cases.filter((each) => kept.has(each)).length;
    return targets.reduce((best, other) => (share(other) > share(best) ? other : best)).path;
  }

  /**
   * Whether every old line is still there, in order. An import may have gained names, and the last
   * item of a list may have gained a comma.
   */
  get keepsEveryLine(): boolean {
    if (this.#after === null) return false;
    const lines = (text: string) =>
      text.split("\n").flatMap((line) => line.trimEnd().replace(/,$/, "") || []);
    const isImport = (line: string) =>
      /^\s*(import|from|use)\b|\brequire\(/.test(line) &&
      !/\b(test|it|assert|expect)\b/.test(line.substring(0, line.lastIndexOf("=>")));
    const same = (old: string, next: string) =>
      old === next || (isImport(old) && isImport(next) && isSubsequence(tokens(old), tokens(next)));
    return isSubsequence(lines(this.#before ?? ""), lines(this.#after), same);
  }

  /** Whether an old case was changed, switched off or lost. */
  get altersCases(): boolean {
    const [before, after] = this.#files;
    const pairs = pairOldCasesWithNew(before.cases, after.cases);
    const code = (each?: ParsedCase) => each && [...each.skips, ...each.body].join(" ");
    return before.cases.some((old) => code(old) !== code(pairs.get(old)));
  }

  /** What the edit added, if it only added: whole test cases, or lines in a test helper. */
  get addition(): Addition | undefined {
    const language = languageOf(this.path);
    if (!this.#files[1].outline || this.#before === null || this.#after === null) return undefined;
    if (this.#newCases().length > 0) return onlyAppends(...this.#files) ? "cases" : undefined;
    const isHelper =
      this.#files[0].cases.length === 0 && (language === "go" || !isNamedLikeTest(this.path));
    return isHelper && this.keepsEveryLine ? "helper" : undefined;
  }

  get newCaseNames(): string[] {
    return this.#newCases().map(({ name }) => name);
  }

  get #newHelperAssertions(): number {
    const [before, after] = this.#files;
    const isScript =
      after.cases.length === 0 && isNamedLikeTest(this.path) && languageOf(this.path) !== "go";
    return this.role === "test" && !isScript
      ? Math.max(0, assertionsOutsideCases(after) - assertionsOutsideCases(before))
      : 0;
  }

  /** Whether this new test file is `deleted` with small edits, such as to its imports. */
  #isNearCopyOf(deleted: Comparison): boolean {
    if (this.role !== "test" || this.#before !== null) return false;
    const [[old], [, next]] = [deleted.#files, this.#files];
    const linesOf = ({ text }: TestFile) => text.split("\n").flatMap((line) => line.trim() || []);
    const [lines, kept] = [linesOf(old), new Set(linesOf(next))];
    return (
      lines.filter((line) => kept.has(line)).length / lines.length >= MIN_SHARE_OF_LINES &&
      testFindings(old, next, [], 0).length === 0
    );
  }

  /** The other changed files to which this file's cases could move and still be run. */
  #moveTargets(others: Comparison[]): Comparison[] {
    const language = languageOf(this.path);
    const needsName = isNamedLikeTest(this.path) && language !== "rust";
    return others.filter(
      (other) =>
        other !== this &&
        other.role === this.role &&
        languageOf(other.path) === language &&
        (!needsName || isNamedLikeTest(other.path)),
    );
  }

  #newCases(): ParsedCase[] {
    if (!this.#fresh) {
      const [before, after] = this.#files;
      const old = new Set(pairOldCasesWithNew(before.cases, after.cases).values());
      this.#fresh = after.cases.filter((each) => !old.has(each));
    }
    return this.#fresh;
  }
}
