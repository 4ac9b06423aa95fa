// Looks through an agent's worktree before git does. Git would hash every by-product, record a
// project made with `git init` as a submodule, and wait for ever on a pipe named .gitignore.
import { chmodSync, type Dirent, readdirSync, unlinkSync } from "node:fs";
import path from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import picomatch from "picomatch";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import type { Objects, TreeEntry } from "../git/objects.ts";
import type { IgnoredFile } from "../rules/facts.ts";
import { MAX_CHANGED_BYTES, MAX_NEW_FILES } from "../rules/ignored.ts";
import { type ByProduct, byProductOf, type Found, ignoresItself } from "./by-products.ts";
import { lstatIfExists } from "./setup/files.ts";
import type { Worktree } from "./worktree.ts";

/** The scan lets the rest of the run go on after this many entries. */
const ENTRIES_PER_TURN = 2000;

export interface Scan {
  /** What is not work, whether or not git ignores it. */
  leftOut: IgnoredFile[];
  /** The paths in `leftOut` of folders whose own .gitignore covers all that they hold. */
  selfIgnored: Set<string>;
  /** New folders that are work, but hold a `.git`. */
  scaffolds: string[];
  /** Whether the new files are past the limits on a change, unless git ignores enough of them. */
  mayBeTooLarge: boolean;
  /** The size of the new files, as far as they were counted. */
  newBytes: number;
  /** The new files that are work, unless git ignores them. Null if they were not all seen. */
  newFiles: string[] | null;
}

interface Folder {
  path: string;
  /** The id of its tree, if the project tracks it. */
  tree: string | undefined;
  /** The kinds of by-product that are work here, because a folder above is tracked or asked for. */
  wanted: string[];
}

/**
 * Compares the files with `tree`, which they started as. It never enters a by-product, and it
 * removes pipes and sockets. `asked` holds the paths that the step asks for, and `untouched` the
 * folders that are known to hold nothing new.
 */
export function scanWorktree(
  objects: Objects,
  worktree: Worktree,
  tree: string,
  { asked, untouched }: { asked: string[]; untouched: ReadonlySet<string> },
): Promise<Scan> {
  return new Scanner(objects, worktree, asked).run(tree, untouched);
}

class Scanner {
  readonly #objects: Objects;
  readonly #worktree: Worktree;
  readonly #asked: string[];
  readonly #scan: Scan = {
    leftOut: [],
    selfIgnored: new Set(),
    scaffolds: [],
    mayBeTooLarge: false,
    newBytes: 0,
    newFiles: [],
  };
  readonly #pending: Folder[] = [];
  #submodules: Promise<string> | undefined;
  #entries = 0;
  #newFiles = 0;

  constructor(objects: Objects, worktree: Worktree, asked: string[]) {
    this.#objects = objects;
    this.#worktree = worktree;
    this.#asked = asked;
  }

  async run(tree: string, untouched: ReadonlySet<string>): Promise<Scan> {
    this.#pending.push({ path: "", tree, wanted: [] });
    for (const folder of this.#pending) if (!untouched.has(folder.path)) await this.#visit(folder);
    return this.#scan;
  }

  async #visit(folder: Folder): Promise<void> {
    const entries = this.#read(folder.path);
    if (entries.length === 0) return;
    const found = this.#found(folder.path, entries);
    const hasRepository = !folder.tree && found.names.has(".git");
    if (hasRepository && (await this.#isSubmodule(folder.path))) return;

    const rule = folder.path ? byProductOf(found) : undefined;
    if (rule && !folder.tree && !this.#isWanted(found, rule, folder)) {
      this.#scan.leftOut.push({ path: found.path, rule: rule.what, cause: "by-product" });
      if (ignoresItself(found)) this.#scan.selfIgnored.add(found.path);
      return;
    }
    if (hasRepository) this.#scan.scaffolds.push(folder.path);

    const inside = rule ? { ...folder, wanted: [...folder.wanted, rule.what] } : folder;
    const tracked = folder.tree ? await this.#objects.tree(folder.tree) : new Map();
    for (const entry of entries) {
      if (entry.name !== ".git") this.#visitEntry(inside, entry, tracked);
      if (++this.#entries % ENTRIES_PER_TURN === 0) await yieldToOthers();
    }
  }

  #visitEntry(folder: Folder, entry: Dirent, tracked: ReadonlyMap<string, TreeEntry>): void {
    const file = folder.path + entry.name;
    const before = tracked.get(entry.name);
    if (!before && this.#worktree.isProvided(file)) return;
    if (entry.isDirectory()) {
      const tree = before?.type === "tree" ? before.id : undefined;
      if (before?.type !== "commit") this.#pending.push({ ...folder, path: `${file}/`, tree });
    } else if (entry.isFIFO() || entry.isSocket()) this.#removeSpecial(file);
    else if (before?.type !== "blob") this.#visitNewFile(folder, file, tracked);
  }

  #visitNewFile(folder: Folder, file: string, tracked: ReadonlyMap<string, TreeEntry>): void {
    const found = this.#found(file);
    const rule = byProductOf(found);
    const isLikeIt = (name: string) =>
      path.extname(name) === path.extname(file) &&
      byProductOf(this.#found(folder.path + name)) === rule;
    if (rule && !this.#isWanted(found, rule, folder) && ![...tracked.keys()].some(isLikeIt))
      this.#scan.leftOut.push({ path: file, rule: rule.what, cause: "by-product" });
    else {
      this.#scan.newFiles?.push(file);
      this.#count(file);
    }
  }

  /**
   * A request must spell out the by-product's own name. So `web/**` does not ask for
   * `web/node_modules`, whereas `node_modules` and `web/node_modules/x/index.js` do.
   */
  #isWanted(found: Found, rule: ByProduct, { wanted }: Folder): boolean {
    if (wanted.includes(rule.what)) return true;
    const file = found.path.replace(/\/$/, "");
    const name = path.basename(file);
    return this.#asked.some((request) => {
      if (request === name || `${request}/`.startsWith(`${file}/`)) return true;
      const parts = request.split("/");
      const upToName = parts.slice(0, parts.indexOf(name) + 1).join("/");
      return upToName !== "" && picomatch.isMatch(file, upToName, { dot: true });
    });
  }

  #count(file: string): void {
    const scan = this.#scan;
    if (scan.mayBeTooLarge) return;
    scan.newBytes += lstatIfExists(this.#locationOf(file))?.size ?? 0;
    scan.mayBeTooLarge = ++this.#newFiles > MAX_NEW_FILES || scan.newBytes > MAX_CHANGED_BYTES;
  }

  #removeSpecial(file: string): void {
    this.#scan.leftOut.push({ path: file, rule: "a pipe or socket", cause: "unstorable" });
    const location = this.#locationOf(file);
    const folder = path.dirname(location);
    try {
      chmodSync(folder, (lstatIfExists(folder)?.mode ?? 0) | 0o700);
      unlinkSync(location);
    } catch (error) {
      logIgnored("removing a pipe or socket", error);
    }
  }

  #read(folder: string): Dirent[] {
    try {
      return readdirSync(this.#locationOf(folder), { withFileTypes: true });
    } catch (error) {
      // A name that is not UTF-8 is not found here. Git still adds that folder's files.
      logIgnored("listing a folder of a worktree", error);
      this.#scan.newFiles = null;
      if (folder && codeOf(error) === "EACCES")
        this.#scan.leftOut.push({ path: folder, rule: "it is unreadable", cause: "unstorable" });
      return [];
    }
  }

  async #isSubmodule(folder: string): Promise<boolean> {
    const args = ["config", "-z", "-f", ".gitmodules", "--get-regexp", "\\.path$"];
    this.#submodules ??= this.#worktree.git(args, { allow: [1, 128] });
    return (await this.#submodules).includes(`\n${folder.slice(0, -1)}\0`);
  }

  #found(file: string, entries: Dirent[] = []): Found {
    const names = new Set(entries.map(({ name }) => name));
    return { path: file, location: this.#locationOf(file), names };
  }

  #locationOf(file: string): string {
    return `${this.#worktree.paths.path}/${file}`;
  }
}
