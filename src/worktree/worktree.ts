import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import os from "node:os";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import { GitError } from "../git/git.ts";
import { configValue, type Repository } from "../git/repository.ts";
import { type FolderCondition, FolderScanner, type StatCache } from "./folders.ts";
import { Gitlinks } from "./gitlinks.ts";
import { type GitDirTemplate, writeInnerRepository } from "./inner-repository.ts";
import type { Provisioner, WorktreePaths } from "./provisioner.ts";
import { removeFolder } from "./remove.ts";
import { explainLfs } from "./setup/lfs.ts";

/** What all the worktrees of a pool can share of their knowledge of trees. */
export function treeReaders({ objects }: Repository) {
  return { folders: new FolderScanner(objects), gitlinks: new Gitlinks(objects) };
}

/**
 * A folder that can be made to hold any commit, and be read back as a tree. Both go through the user's object store
 * and an index that lies outside the folder, so nothing done to the `.git` inside it can affect either.
 */
export class Worktree {
  readonly paths: WorktreePaths;
  /** Holds the checkout, and proctor's own files for it. */
  readonly folder: string;
  readonly #repository: Repository;
  readonly #readers: ReturnType<typeof treeReaders>;
  readonly #index: string;
  readonly #ignoreFile: string;
  /** Untracked paths that set-up made: they survive a reset, and never enter a snapshot. */
  #provided: string[] = [];
  /** Of the index as proctor left it. One that others have written to can make git overlook any edit. */
  #stamp: string | null = null;
  /** The tree in its index, if git can tell from file times alone whether the files still match it. */
  #settled: string | null = null;
  /** The tree of the latest snapshot, until the files are next changed or handed out. */
  #snapshotTree: string | null = null;
  readonly #sightings: StatCache = new Map();
  /** The commit from which all of its files were written, and the second in which they were. */
  #filled = { commit: "", at: 0 };

  constructor(
    repository: Repository,
    folder: string,
    role: WorktreePaths["role"],
    at?: string,
    readers = treeReaders(repository),
  ) {
    this.#repository = repository;
    this.#readers = readers;
    this.folder = folder;
    this.#index = path.join(folder, "index");
    this.#ignoreFile = path.join(folder, "ignore");
    // Some tools name a project after its folder.
    const checkout = at ?? path.join(folder, "tree", path.basename(repository.root));
    this.paths = { path: checkout, scratch: path.join(folder, "setup"), role };
  }

  /** Makes its files those of `commit`, with `head` as the commit that they appear to be edits to. */
  async reset(commit: string, head: string, template: GitDirTemplate): Promise<void> {
    const isReused = await this.#reuse(commit, head, template);
    this.#snapshotTree = null;
    if (isReused) return;
    this.#stamp = this.#settled = null;
    for (const folder of [this.folder, this.paths.path]) await removeFolder(folder);
    for (const folder of [this.paths.path, this.paths.scratch])
      mkdirSync(folder, { recursive: true });
    this.#provided = [];
    await this.git(["read-tree", "--reset", "-u", commit]).catch(explainLfs);
    this.#stamp = stampOf(this.#index);
    this.#filled = { commit, at: Math.floor(Date.now() / 1000) };
    writeInnerRepository(this.paths.path, template, head, this.#index);
  }

  /** Does the slow part of a reset to `tree` early, so that little is left for the reset itself. */
  async prepareFor(tree: string): Promise<void> {
    if (!(await this.#canBecome(tree))) return;
    await this.#readTree(tree);
  }

  async provide(provisioner: Provisioner, commit: string, signal: AbortSignal): Promise<void> {
    const provided = await provisioner.provide(this.paths, commit, signal);
    if (provided.join("\0") !== this.#provided.join("\0")) this.#sightings.clear();
    this.#provided = provided;
    if (this.#provided.length === 0) return rmSync(this.#ignoreFile, { force: true });
    const patterns = `\n${this.#provided.map(ignorePattern).join("\n")}\n`;
    appendFileSync(path.join(this.paths.path, ".git/info/exclude"), patterns);
    if (this.paths.role === "agent")
      writeFileSync(this.#ignoreFile, globalIgnores(this.#repository) + patterns);
  }

  /** The tree of what it holds now, ignored files aside. `start` is the commit that it was reset to. */
  async snapshot(start: string): Promise<string> {
    if (!this.#isIntact()) throw new GitError("its worktree is gone");
    if (this.#stamp !== stampOf(this.#index)) {
      rmSync(this.#index, { recursive: true, force: true });
      await this.git(["read-tree", start]);
    }
    const added = await this.#addAll(start).catch((error) => {
      if (!(error instanceof GitError)) throw error;
      logIgnored("adding a worktree's files, before trying the slower way", error);
      return null;
    });
    if (added === null || added.some((file) => file.endsWith("/") || this.isProvided(file))) {
      await this.#addWithCare(start);
    }
    const tree = await this.git(["write-tree"]);
    this.#stamp = stampOf(this.#index);
    this.#settled = null;
    this.#snapshotTree = tree;
    return tree;
  }

  async #reuse(commit: string, head: string, template: GitDirTemplate): Promise<boolean> {
    try {
      const { tree } = await this.#repository.objects.commit(commit);
      if (!(await this.#canBecome(tree))) return false;
      const finding = await this.#restoreFiles(tree);
      if (finding === "broken") return false;
      const kept = this.#provided.flatMap((file) => ["-e", ignorePattern(file)]);
      if (finding === "littered") await this.git(["clean", "-ffdxq", ...kept]);
      writeInnerRepository(this.paths.path, template, head, this.#index);
      return true;
    } catch (error) {
      if (!(error instanceof GitError) && !codeOf(error)) throw error;
      // A folder without write permission, say. The caller makes a new checkout instead.
      logIgnored("resetting a used worktree", error);
      return false;
    }
  }

  /** Git rewrites only the files whose content differs, so the rest would keep the form that older attributes gave. */
  async #canBecome(tree: string): Promise<boolean> {
    if (!this.#isIntact() || this.#stamp !== stampOf(this.#index)) return false;
    const { folders } = this.#readers;
    const first = await this.#repository.objects.commit(this.#filled.commit);
    return (await folders.attributesOf(tree)) === (await folders.attributesOf(first.tree));
  }

  async #restoreFiles(tree: string): Promise<FolderCondition> {
    const expected = new Set([".git", ...this.#provided.map((file) => file.replace(/\/$/, ""))]);
    const mend = () =>
      this.#readers.folders.repair(this.paths.path, tree, expected, this.#sightings);
    if (this.#snapshotTree === tree) return mend();
    if (this.#settled === tree) {
      // Looking costs a fraction of a reset, and most checks leave the files as they found them.
      const look = this.#run(["diff-files", "--quiet", "--ignore-submodules=dirty"], [1, 128]);
      const [{ status }, finding] = await Promise.all([look, mend()]);
      if (status === 0) return finding;
    }
    await this.#readTree(tree);
    return mend();
  }

  async #readTree(tree: string): Promise<void> {
    this.#stamp = this.#snapshotTree = null; // A failure leaves the files half-way.
    await this.git(["read-tree", "--reset", "-u", tree]);
    this.#stamp = stampOf(this.#index);
    // Git reads the whole of each file that is no older than the index, until a reset has rewritten that.
    const isSettled = Math.floor(statSync(this.#index).mtimeMs / 1000) > this.#filled.at;
    this.#settled = isSettled ? tree : null;
  }

  /** A link in its place could lead to the user's own checkout. */
  #isIntact(): boolean {
    return [path.dirname(this.paths.path), this.paths.path].every((folder) =>
      lstatSync(folder, { throwIfNoEntry: false })?.isDirectory(),
    );
  }

  async #addAll(start: string): Promise<string[]> {
    const ignores = existsSync(this.#ignoreFile)
      ? ["-c", `core.excludesFile=${this.#ignoreFile}`]
      : [];
    // `git add` would run `git status` in each submodule, with whatever filters the agent has configured there.
    const submodules = await this.#readers.gitlinks.pathsIn(
      (await this.#repository.objects.commit(start)).tree,
    );
    const rest = ["--", ...submodules.map((folder) => `:(exclude,literal)${folder}`)];
    const output = await this.git([
      ...ignores,
      "-c",
      "core.safecrlf=false",
      "add",
      "--all",
      "--verbose",
      ...rest,
    ]);
    if (submodules.length > 0)
      await this.git(["update-index", "--add", "--remove", "--", ...submodules]);
    return [...output.matchAll(/^add '(.*)'$/gm)].map(([, file = ""]) => file);
  }

  /**
   * For two rare cases. Project generators run `git init`, and git would record such a folder as a bare pointer,
   * losing its files. And a `.gitignore` can un-ignore what set-up provided.
   */
  async #addWithCare(start: string): Promise<void> {
    await this.git(["read-tree", "--reset", start]);
    const submodules = await this.git(
      ["config", "-f", ".gitmodules", "--get-regexp", "\\.path$"],
      [1],
    );
    for (let flattened = true; flattened; ) {
      const untracked = (
        await this.git(["ls-files", "-z", "--others", "--exclude-standard"])
      ).split("\0");
      const nested = untracked.filter(
        (file) =>
          file.endsWith("/") &&
          !this.isProvided(file) &&
          !`${submodules}\n`.includes(` ${file.slice(0, -1)}\n`),
      );
      for (const folder of nested) await removeFolder(path.join(this.paths.path, folder, ".git"));
      flattened = nested.length > 0;
    }
    const leaked = (await this.#addAll(start)).filter((file) => this.isProvided(file));
    await this.git(
      ["update-index", "--force-remove", "-z", "--stdin"],
      [],
      leaked.map((file) => `${file}\0`).join(""),
    );
  }

  /** Whether set-up made this path. */
  isProvided(file: string): boolean {
    return this.#provided.some((provided) =>
      `${file}/`.startsWith(`${provided.replace(/\/$/, "")}/`),
    );
  }

  /** Runs git on its files, with the index and objects that proctor trusts. */
  async git(args: string[], allow: number[] = [], input = ""): Promise<string> {
    return (await this.#run(args, allow, input)).stdout.replace(/\n$/, "");
  }

  #run(args: string[], allow: number[], input = "") {
    const { git, gitDir } = this.#repository;
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: this.paths.path, GIT_INDEX_FILE: this.#index };
    return git.run(args, { cwd: this.paths.path, env, allow, input });
  }
}

function stampOf(file: string): string {
  const stats = lstatSync(file, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : "missing";
}

function ignorePattern(file: string): string {
  return `/${file.replace(/\/$/, "").replace(/[\\*?[ ]/g, "\\$&")}`;
}

/** Git reads only one such file, so the user's own patterns have to be carried over into ours. */
function globalIgnores(repository: Repository): string {
  const standard = path.join(
    process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config"),
    "git/ignore",
  );
  const file =
    configValue(repository, "core.excludesfile")?.replace(/^~(?=\/)/, os.homedir()) ?? standard;
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
