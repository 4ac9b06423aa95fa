// Which changes touch tests or what runs them, and how to take those changes back.
import path from "node:path/posix";
import picomatch from "picomatch";
import type { Repository } from "../../git/repository.ts";
import type { Change, Entry, Finding } from "../../rules/verification.ts";
import { BaseTests } from "./base-tests.ts";
import { Comparison, type Role } from "./comparison.ts";
import { isCiFile, isInFixtures, mayBeCheckScript, runnerScope, testRole } from "./layout.ts";
import { mayGovern, scopeOfNew, shadowedMakefiles } from "./newcomers.ts";
import { compareParts } from "./parts/compare.ts";
import { formatOf } from "./parts/formats.ts";
import type { Format } from "./parts/part.ts";
import { Reach } from "./reach.ts";

export { names } from "./shell.ts";

export interface Inspection {
  /** `additive`: it only adds lines or cases. `renamedTo`: where the cases of a deleted test live on. */
  edits: (Change & { findings: Finding[]; additive: boolean; renamedTo?: string })[];
  /** Not guarded in this change, but guarded from now on as they are here. */
  added: (Change & { isTest: boolean })[];
  /** Every change is a new test or fixture, or an additive edit of one. */
  testsOnly: boolean;
}

interface Touched {
  change: Change;
  comparison: Comparison;
  isEdit: boolean;
  /** Nothing changed in the file but tests. */
  onlyTests: boolean;
}

/** A larger file is still guarded, but as a whole and unread. */
const MAX_READ_BYTES = 2 * 2 ** 20;

export class Guards {
  readonly #repository: Repository;
  readonly #base: string;
  readonly #baseTests: BaseTests;
  readonly #isListed: (file: string) => boolean;
  readonly #isExcepted: (file: string) => boolean;
  /** By manifest, what checks reached in it in any change so far. */
  readonly #reached = new Map<string, Set<string>>();

  /** `base` is the run's base. `add` and `except` are globs. */
  constructor(options: { repository: Repository; base: string; add: string[]; except: string[] }) {
    this.#repository = options.repository;
    this.#base = options.base;
    this.#baseTests = new BaseTests(options.repository.objects, options.base);
    this.#isListed = matcher(options.add);
    this.#isExcepted = matcher(options.except);
  }

  /** `commands`: the checks in play. Reads through the repository's long-lived reader, and starts no process. */
  async inspect(parent: string, changes: Change[], commands: string[]): Promise<Inspection> {
    const watched = changes.filter((change) => !this.#isExcepted(change.path));
    const runnable = watched.filter(({ path: file }) => !file.endsWith(".rs") && mayBeReached(file));
    const [before, after] = await Promise.all([
      this.#reach(parent, new Map(runnable.map((change) => [change.path, change.before])), commands),
      this.#reach(parent, new Map(runnable.map((change) => [change.path, change.after])), commands),
    ]);
    const touched: Touched[] = [];
    for (const change of watched) {
      const format = this.#formatOf(change.path);
      const isShadow = !change.before && shadowedMakefiles(change.path).some((file) => before.entries.has(file));
      const found = await (format && !isShadow
        ? this.#inspectParts(change, format, before, after)
        : this.#inspectWhole(
            change,
            isShadow || before.files.has(change.path) || after.files.has(change.path),
            isShadow,
            before,
          ));
      if (found) touched.push(found);
    }

    const all = touched.map(({ comparison }) => comparison);
    const inspection: Inspection = {
      edits: [],
      added: [],
      testsOnly: touched.length === changes.length && touched.length > 0,
    };
    for (const { change, comparison, isEdit, onlyTests } of touched) {
      if (isEdit) {
        const renamedTo = comparison.renamedTo(all);
        const findings = comparison.findings(all).filter(({ kind }) => !(renamedTo && kind === "removed"));
        const additive = findings.length === 0 && comparison.keepsEveryLine;
        inspection.edits.push({ ...change, findings, additive, ...(renamedTo && { renamedTo }) });
        inspection.testsOnly &&= onlyTests && additive;
      } else {
        inspection.added.push({ ...change, isTest: onlyTests });
        inspection.testsOnly &&= onlyTests;
      }
    }
    return inspection;
  }

  /** What `file` must be to have its guarded parts as in `original`. */
  async putBack(
    file: string,
    current: Entry | null,
    original: Entry | null,
    commands: string[] = [],
  ): Promise<Entry | null> {
    const format = this.#formatOf(file);
    if (!format || !current || current.id === original?.id || !isRegular(current)) return original;
    const reach = await this.#reach(this.#base, new Map([[file, original]]), commands);
    if (!original && shadowedMakefiles(file).some((other) => reach.entries.has(other) || this.#reached.has(other)))
      return null;
    const reached = new Set([...(reach.entries.get(file) ?? []), ...(this.#reached.get(file) ?? [])]);
    const [old, text] = await Promise.all([this.#text(original), this.#text(current)]);
    const { edited } = await compareParts(file, format, old ?? "", text ?? "", reached, this.#baseTests);
    if (edited.size === 0) return current;
    const restored = format.restore(text ?? "", old ?? "", edited, reached);
    if (restored === null || restored === (old ?? "")) return original;
    const id = await this.#repository.git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input: restored });
    return { mode: current.mode, id };
  }

  /** Static signs that `after` tests less than `before`. */
  async findings(change: Change): Promise<Finding[]> {
    const format = this.#formatOf(change.path);
    if (!format) return (await this.#compare(change, roleOf(change.path) ?? "settings")).findings();
    const reach = await this.#reach(this.#base, new Map([[change.path, change.before]]), []);
    for (const [file, entries] of this.#reached)
      reach.entries.set(file, new Set([...entries, ...(reach.entries.get(file) ?? [])]));
    const touched = await this.#inspectParts(change, format, reach, reach);
    return touched?.isEdit ? touched.comparison.findings() : [];
  }

  async #inspectWhole(change: Change, isRun: boolean, isShadow: boolean, before: Reach): Promise<Touched | null> {
    const file = change.path;
    const scope = !change.before && mayGovern(file) ? scopeOfNew(file, (await this.#text(change.after)) ?? "") : null;
    const role = scope ? "settings" : (roleOf(file) ?? (isRun ? "settings" : this.#isListed(file) ? "fixture" : null));
    if (!role) return null;
    // A script that no check ran before this change is only now becoming one.
    const wasGuarded =
      change.before !== null && (roleOf(file) !== null || before.files.has(file) || this.#isListed(file));
    const isEdit = wasGuarded || isShadow || (scope !== null && (await this.#baseTests.existIn(scope)));
    if (!isEdit && !change.after) return null;
    const onlyTests = testRole(file) !== null && (role !== "settings" || !isEdit);
    return { change, comparison: await this.#compare(change, role), isEdit, onlyTests };
  }

  async #inspectParts(change: Change, format: Format, before: Reach, after: Reach): Promise<Touched | null> {
    const file = change.path;
    const [old, text] = await Promise.all([this.#text(change.before), this.#text(change.after)]);
    // A newly included makefile can override whatever the others define.
    const isNewlyIncluded = file.endsWith(".mk") && !before.entries.has(file) && after.entries.has(file);
    const reached = new Set(
      isNewlyIncluded ? [...before.entries.values()].flatMap((each) => [...each]) : before.entries.get(file),
    );
    if (reached.size > 0) this.#reached.set(file, new Set([...reached, ...(this.#reached.get(file) ?? [])]));

    const parts = await compareParts(file, format, old ?? "", text ?? "", reached, this.#baseTests);
    const isEdit = parts.edited.size > 0;
    const isNewlyReached = [...(after.entries.get(file) ?? [])].some((name) => !reached.has(name));
    if (!isEdit && parts.added.size === 0 && !isNewlyReached) return null;

    const isSource = file.endsWith(".rs");
    const comparison = new Comparison(
      file,
      isSource ? "test" : "settings",
      old === null ? null : parts.before,
      text === null ? null : parts.after,
    );
    const withOldTests =
      isSource && format.restore(text ?? "", old ?? "", new Set([...parts.edited, ...parts.added]), reached);
    const onlyTests =
      typeof withOldTests === "string" && withOldTests.replace(/\s/g, "") === (old ?? "").replace(/\s/g, "");
    return { change, comparison, isEdit, onlyTests };
  }

  /** What `commands` reach in `commit`, with `files` laid over it. A package's `test` script always counts. */
  async #reach(commit: string, files: Map<string, Entry | null>, commands: string[]): Promise<Reach> {
    const read = (file: string) =>
      files.has(file) ? this.#text(files.get(file) ?? null) : this.#repository.objects.text(`${commit}:${file}`);
    const folders = new Set(["."]);
    for (const file of files.keys())
      for (let at = path.dirname(file); !folders.has(at); at = path.dirname(at)) folders.add(at);
    const reach = new Reach(read, [...folders]);
    if (files.size === 0) return reach;
    for (const command of commands) await reach.follow(command);
    for (const file of files.keys())
      if (path.basename(file) === "package.json") await reach.packageScript(path.dirname(file), "test");
    return reach;
  }

  #formatOf(file: string): Format | undefined {
    const isWhole = this.#isListed(file) || isInFixtures(file) || (file.endsWith(".rs") && testRole(file) !== null);
    return isWhole ? undefined : formatOf(file);
  }

  async #compare({ path: file, before, after }: Change, role: Role): Promise<Comparison> {
    return new Comparison(file, role, await this.#text(before), await this.#text(after));
  }

  /** What cannot be read is stood in for by its id, which differs whenever the content does. */
  async #text(entry: Entry | null): Promise<string | null> {
    if (!entry) return null;
    const { objects } = this.#repository;
    const size = isRegular(entry) ? (await objects.info(entry.id))?.size : undefined;
    return (size !== undefined && size <= MAX_READ_BYTES ? await objects.text(entry.id) : null) ?? entry.id;
  }
}

const isRegular = ({ mode }: Entry) => mode.startsWith("100");

function roleOf(file: string): Role | null {
  if (isInFixtures(file)) return "fixture";
  return runnerScope(file) || isCiFile(file) ? "settings" : testRole(file);
}

/** Scripts, manifests, and whatever a runner may be given as its settings. */
function mayBeReached(file: string): boolean {
  return (
    mayBeCheckScript(file) || formatOf(file) !== undefined || /\.(sh|ini|cfg|toml|json|ya?ml|opts)$|conf/.test(file)
  );
}

/** A folder stands for everything in it. */
function matcher(globs: string[]): (file: string) => boolean {
  const patterns = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, "")).filter(Boolean);
  const matches = picomatch(
    patterns.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (file) => matches(file);
}
