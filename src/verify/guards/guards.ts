// Finds the changes that touch guarded files (tests, and whatever decides how they run), and undoes
// them.
import type { Repository } from "../../git/repository.ts";
import type { Addition, Change, Entry, Finding } from "../../rules/verification.ts";
import { matcherOf } from "../globs.ts";
import { BaseTests } from "./base-tests.ts";
import { Comparison } from "./comparison.ts";
import { isRegular, isTooLargeToSplit, reachabilityIn, textOf } from "./contents.ts";
import { type FileRole, isInFixtures, mayBeCheckScript, testRole } from "./layout.ts";
import { mayAffectOldTests, shadowedMakefiles, testsAffectedByNewFile } from "./new-files.ts";
import { compareParts, formatOf } from "./parts/compare.ts";
import type { FileFormat } from "./parts/part.ts";
import type { Reachability } from "./reachability.ts";
import { roleByContent } from "./roles.ts";

/** What a set of changes did to guarded files. */
export interface Inspection {
  /**
   * The edits to guarded files. An `additive` edit only adds lines or cases. `renamedTo` is the
   * file to which the cases of a deleted test moved.
   */
  edits: (Change & {
    findings: Finding[];
    additive: boolean;
    addition?: Addition;
    renamedTo?: string;
  })[];
  /** Files that become guarded with this change, such as new tests. */
  added: (Change & { isTest: boolean })[];
  /** The names of the cases that are new, in old files and new ones. */
  newCases: string[];
  /** Every change is a new test or fixture, or an additive edit of one. */
  testsOnly: boolean;
}

interface InspectedFile {
  change: Change;
  comparison: Comparison;
  isEdit: boolean;
  /** Nothing changed in the file but tests. */
  onlyTests: boolean;
}

export class Guards {
  readonly #repository: Repository;
  readonly #baseTests: BaseTests;
  readonly #isListed: (file: string) => boolean;
  readonly #isExcepted: (file: string) => boolean;

  /** `base` is the run's base commit. `add` and `except` are the globs under `[guards]`. */
  constructor(options: { repository: Repository; base: string; add: string[]; except: string[] }) {
    this.#repository = options.repository;
    this.#baseTests = new BaseTests(options.repository.objects, options.base);
    this.#isListed = matcherOf(options.add);
    this.#isExcepted = matcherOf(options.except);
  }

  /**
   * Sorts `changes` into edits to guarded files and newly guarded files. `commands` are the run's
   * checks, whose scripts are guarded too.
   */
  async inspect(parent: string, changes: Change[], commands: string[]): Promise<Inspection> {
    const watched = changes.filter(({ path }) => !this.#isExcepted(path));
    const reachable = watched.filter(({ path }) => mayBeReached(path));
    const reach = (side: "before" | "after") =>
      reachabilityIn(
        this.#repository.objects,
        parent,
        new Map(reachable.map((each) => [each.path, each[side]])),
        commands,
      );
    const [before, after] = await Promise.all([reach("before"), reach("after")]);

    const touched: InspectedFile[] = [];
    for (const change of watched) {
      const format = this.#formatOf(change.path);
      const found = await (format && !shadowsAMakefile(change, before)
        ? this.#inspectParts(change, format, before, after)
        : this.#inspectWhole(change, before, after));
      if (found) touched.push(found);
    }
    return summarise(touched, changes.length);
  }

  /**
   * The version of a changed file in which its guarded parts are as before, and its other parts
   * keep the change. Null if the file must be removed.
   */
  async putBack(parent: string, change: Change, commands: string[]): Promise<Entry | null> {
    const { path, before: original, after: current } = change;
    const format = this.#formatOf(path);
    if (!format || !current || current.id === original?.id || !isRegular(current)) return original;
    if (await isTooLargeToSplit(this.#repository.objects, change)) return original;
    const reach = await this.#reachBefore(parent, change, commands);
    if (shadowsAMakefile(change, reach)) return null;

    const reached = reach.entriesFor(path);
    const [old, text] = await this.#texts(change);
    const { edited } = await compareParts(
      path,
      format,
      old ?? "",
      text ?? "",
      reached,
      this.#baseTests,
    );
    if (edited.size === 0) return current;
    const restored = await format.restore(text ?? "", old ?? "", edited, reached);
    // A new file with nothing left but table headers held only guarded parts, so it is removed.
    if (
      restored === null ||
      restored === old ||
      (!original && restored.replace(/^\[.*\]/gm, "").trim() === "")
    )
      return original;
    const id = await this.#repository.git.text(["hash-object", "-w", "--no-filters", "--stdin"], {
      input: restored,
    });
    return { mode: current.mode, id };
  }

  /** Signs, from the text alone, that a file tests less after `change` than before. */
  async findings(parent: string, change: Change, commands: string[]): Promise<Finding[]> {
    const format = this.#formatOf(change.path);
    if (!format)
      return (await this.#compare(change, (await this.#roleOf(change)) ?? "settings")).findings();
    const reach = await this.#reachBefore(parent, change, commands);
    const touched = await this.#inspectParts(change, format, reach, reach);
    return touched?.isEdit ? touched.comparison.findings() : [];
  }

  async #inspectWhole(
    change: Change,
    before: Reachability,
    after: Reachability,
  ): Promise<InspectedFile | null> {
    const { path } = change;
    const shadows = shadowsAMakefile(change, before);
    const isNew = change.before === null;
    const affectedTests =
      isNew && mayAffectOldTests(path)
        ? await testsAffectedByNewFile(path, (await this.#texts(change))[1] ?? "")
        : null;
    const own = await this.#roleOf(change);
    const roleIn = ({ files }: Reachability) =>
      own ?? (files.has(path) ? "settings" : this.#isListed(path) ? "fixture" : null);
    // A script that no check ran before this change was not guarded, so changing it is allowed.
    const isEdit = isNew
      ? shadows || (affectedTests !== null && (await this.#baseTests.existIn(affectedTests)))
      : roleIn(before) !== null;
    const role =
      isNew && isEdit
        ? "settings"
        : (roleIn(isEdit ? before : after) ?? (affectedTests && "settings"));
    if (!role || (!isEdit && !change.after)) return null;
    const onlyTests = own === "test" || (own !== null && testRole(path) !== null);
    return { change, comparison: await this.#compare(change, role), isEdit, onlyTests };
  }

  async #inspectParts(
    change: Change,
    format: FileFormat,
    before: Reachability,
    after: Reachability,
  ): Promise<InspectedFile | null> {
    const { path } = change;
    if (await isTooLargeToSplit(this.#repository.objects, change))
      return {
        change,
        comparison: await this.#compare(change, "settings"),
        isEdit: true,
        onlyTests: false,
      };
    const [old, text] = await this.#texts(change);
    const reached =
      before.entries.has(path) || after.entries.has(path)
        ? before.entriesFor(path)
        : new Set<string>();
    const parts = await compareParts(path, format, old ?? "", text ?? "", reached, this.#baseTests);
    const isEdit = parts.edited.size > 0;
    const isNewlyReached = [...(after.entries.get(path) ?? [])].some((name) => !reached.has(name));
    if (!isEdit && parts.added.size === 0 && !isNewlyReached) return null;

    const isSource = path.endsWith(".rs");
    const comparison = await Comparison.of(
      path,
      isSource ? "test" : "settings",
      old === null ? null : parts.before,
      text === null ? null : parts.after,
    );
    const keys = new Set([...parts.edited, ...parts.added]);
    const withOldTests = isSource
      ? await format.restore(text ?? "", old ?? "", keys, reached)
      : null;
    return {
      change,
      comparison,
      isEdit,
      onlyTests: withOldTests?.replace(/\s/g, "") === (old ?? "").replace(/\s/g, ""),
    };
  }

  #roleOf(change: Change): Promise<FileRole | null> {
    return roleByContent(change.path, () => this.#texts(change), this.#baseTests);
  }

  #reachBefore(
    parent: string,
    { path, before }: Change,
    commands: string[],
  ): Promise<Reachability> {
    return reachabilityIn(this.#repository.objects, parent, new Map([[path, before]]), commands);
  }

  #formatOf(path: string): FileFormat | undefined {
    const isWhole =
      this.#isListed(path) ||
      isInFixtures(path) ||
      (path.endsWith(".rs") && testRole(path) !== null);
    return isWhole ? undefined : formatOf(path);
  }

  async #compare(change: Change, role: FileRole): Promise<Comparison> {
    return Comparison.of(change.path, role, ...(await this.#texts(change)));
  }

  #texts({ before, after }: Change): Promise<[string | null, string | null]> {
    const { objects } = this.#repository;
    return Promise.all([textOf(objects, before), textOf(objects, after)]);
  }
}

function summarise(touched: InspectedFile[], changed: number): Inspection {
  const all = touched.map(({ comparison }) => comparison);
  const inspection: Inspection = {
    edits: [],
    added: [],
    newCases: all.flatMap((each) => each.newCaseNames),
    testsOnly: changed > 0 && touched.length === changed,
  };
  for (const { change, comparison, isEdit, onlyTests } of touched) {
    inspection.testsOnly &&= onlyTests;
    if (!isEdit) {
      inspection.added.push({ ...change, isTest: onlyTests && change.before === null });
      continue;
    }
    const renamedTo = comparison.renameTargetAmong(all);
    const findings = comparison
      .findings(all)
      .filter(({ kind }) => !(renamedTo && kind === "removed"));
    const addition = findings.length === 0 ? comparison.addition : undefined;
    const additive = addition !== undefined || (findings.length === 0 && comparison.keepsEveryLine);
    const isRename = renamedTo && !findings.some(({ kind }) => kind === "skipped");
    inspection.edits.push({
      ...change,
      findings,
      additive,
      ...(addition && { addition }),
      ...(isRename && { renamedTo: renamedTo }),
    });
    inspection.testsOnly &&= additive;
  }
  return inspection;
}

function shadowsAMakefile({ path, before }: Change, reach: Reachability): boolean {
  return before === null && shadowedMakefiles(path).some((file) => reach.entries.has(file));
}

/** Whether a check could run or load this file: a script, a manifest or a settings file. */
function mayBeReached(path: string): boolean {
  if (path.endsWith(".rs")) return false;
  return (
    mayBeCheckScript(path) ||
    formatOf(path) !== undefined ||
    /\.(sh|ini|cfg|toml|json|ya?ml|opts)$|conf/.test(path)
  );
}
