import {
  appendFileSync,
  copyFileSync,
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
import { GitError, type GitOptions } from "../git/git.ts";
import { configValue, type Repository } from "../git/repository.ts";
import { withGrace } from "../process/abort.ts";
import { watchForPrograms } from "../process/activity.ts";
import { type FolderCondition, FolderScanner, type StatCache } from "./folders.ts";
import { Gitlinks } from "./gitlinks.ts";
import { type GitDirTemplate, writeInnerRepository } from "./inner-repository.ts";
import type { Provisioner, WorktreePaths } from "./provisioner.ts";
import { removeFolder } from "./remove.ts";
import { scanWorktree } from "./scan.ts";
import { explainLfs } from "./setup/lfs.ts";
import { addWork, type Snapshot } from "./snapshot.ts";
import { markLeftOut, sparseIndexOf } from "./sparse-index.ts";

/** How long a git command may take once its attempt is stopped. It may be saving the edits. */
const STOP_GRACE_MS = 20_000;

/** The cores for one pool's checkouts. Agents and checks often need worktrees at the same time. */
export const CHECKOUT_CORES = Math.ceil(os.availableParallelism() / 2);
/** How many processes git may use to write the files of a large checkout. */
export const CHECKOUT_WORKERS = Math.min(4, CHECKOUT_CORES);
const PARALLEL_CHECKOUT = [
  ...["-c", `checkout.workers=${CHECKOUT_WORKERS}`],
  ...["-c", "checkout.thresholdForParallelism=2000"],
];

/** A template is needed only once the files are written, so it may still be on its way. */
type Template = GitDirTemplate | Promise<GitDirTemplate>;

/** The checkout has been removed, or replaced by a link. */
export class WorktreeGone extends GitError {}

/** Caches of what git trees hold, which all the worktrees of a pool share. */
export function treeReaders({ objects, sparse }: Repository) {
  return { folders: new FolderScanner(objects, Boolean(sparse)), gitlinks: new Gitlinks(objects) };
}

/**
 * A folder that can be made to hold any commit, and be read back as a tree. Both go through the
 * user's object store and an index that lies outside the folder, so nothing done to the `.git`
 * inside it can affect either.
 */
export class Worktree {
  readonly paths: WorktreePaths;
  /** The folder that holds the checkout, and proctor's own files for it. */
  readonly folder: string;
  /** Proctor's own index of the files. */
  readonly index: string;
  /** Whether the files are the only copy of an agent's work, so that nothing may reset them. */
  holdsWork = false;
  /** Stops the attempt that is using the worktree, and then any git command here that hangs. */
  stopSignal: AbortSignal | undefined;
  /** Whether git was killed here, and may have left anything behind. */
  wasGitKilled = false;
  readonly #repository: Repository;
  readonly #readers: ReturnType<typeof treeReaders>;
  readonly #ignoreFile: string;
  /** Untracked paths that set-up made: they survive a reset, and never enter a snapshot. */
  #provided: string[] = [];
  /** Untracked paths that services made. They never enter a snapshot, and a reset removes them. */
  #madeByServices: string[] = [];
  /**
   * The change stamp of the index as proctor left it. An index that others have written to can make
   * git overlook any edit.
   */
  #indexStamp: string | null = null;
  /** The tree that was last checked out, while the index still holds it. */
  #checkedOutTree: string | null = null;
  /**
   * The tree that was last read from the files or written to them, until they are handed out. While
   * it is undisturbed, a reset to it need not compare them.
   */
  #fresh: { tree: string; isUndisturbed(): boolean } | null = null;
  readonly #statCache: StatCache = new Map();
  /** The commit of the last full checkout, and its time in seconds. */
  #lastFullCheckout = { commit: "", at: 0 };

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
    this.index = path.join(folder, "index");
    this.#ignoreFile = path.join(folder, "ignore");
    const checkout = at ?? path.join(folder, "tree", checkoutName(repository));
    this.paths = { path: checkout, scratch: path.join(folder, "setup"), role };
  }

  /**
   * Makes the files those of `commit`. To git inside the worktree, they appear as uncommitted edits
   * to `head`. Aborting `signal` ends a new checkout at once.
   */
  async reset(
    commit: string,
    head: string,
    template: Template,
    signal?: AbortSignal,
  ): Promise<void> {
    const isReused = await this.#reuse(commit, head, template);
    this.#fresh = null;
    if (isReused) return;
    this.#indexStamp = this.#checkedOutTree = null;
    for (const folder of [this.folder, this.paths.path]) await removeFolder(folder);
    for (const folder of [this.paths.path, this.paths.scratch])
      mkdirSync(folder, { recursive: true });
    this.#provided = [];
    await this.#checkOut(commit, signal).catch(explainLfs);
    this.#indexStamp = stampOf(this.index);
    this.#checkedOutTree = (await this.#repository.objects.commit(commit)).tree;
    this.#lastFullCheckout = { commit, at: Math.floor(Date.now() / 1000) };
    writeInnerRepository(this.paths.path, await template, head, this.index);
  }

  /** Does the slow part of a reset to `tree` early, so that little is left for the reset itself. */
  async prepareFor(tree: string): Promise<void> {
    if (this.#repository.sparse || !(await this.#canResetTo(tree))) return;
    const isUndisturbed = watchForPrograms();
    await this.#readTree(tree);
    this.#fresh = { tree, isUndisturbed };
  }

  async provide(provisioner: Provisioner, commit: string, signal: AbortSignal): Promise<void> {
    this.#madeByServices = [];
    const provided = await provisioner.provide(this.paths, commit, signal);
    if (provided.join("\0") !== this.#provided.join("\0")) this.#statCache.clear();
    this.#provided = provided;
    if (existsSync(this.#ignoreFile)) rmSync(this.#ignoreFile);
    if (this.#provided.length === 0) return;
    const patterns = `\n${this.#provided.map(ignorePattern).join("\n")}\n`;
    appendFileSync(path.join(this.paths.path, ".git/info/exclude"), patterns);
    if (this.paths.role === "agent")
      writeFileSync(this.#ignoreFile, globalIgnores(this.#repository) + patterns);
  }

  /** Keeps what services have made so far, such as a log, out of the agent's work. */
  async leaveOutUntracked(): Promise<void> {
    const others = ["--others", "--exclude-standard", "--directory", "--no-empty-directory"];
    const untracked = (await this.git(["ls-files", "-z", ...others])).split("\0");
    this.#madeByServices = untracked.filter((file) => file && !this.isProvided(file));
    if (this.#madeByServices.length === 0) return;
    const patterns = `\n${this.#madeByServices.map(ignorePattern).join("\n")}\n`;
    appendFileSync(path.join(this.paths.path, ".git/info/exclude"), patterns);
    const start = existsSync(this.#ignoreFile) ? "" : globalIgnores(this.#repository);
    appendFileSync(this.#ignoreFile, start + patterns);
  }

  /**
   * Records the current files as a git tree, less ignored ones and by-products. `start` is the
   * commit that the worktree was reset to. The paths in `asked` are not taken for by-products.
   */
  async snapshot(
    start: string,
    asked: string[] = [],
    { isPersons = false } = {},
  ): Promise<Snapshot> {
    if (!this.#isIntact()) throw new WorktreeGone("its worktree is gone");
    const { objects } = this.#repository;
    const before = (await objects.commit(start)).tree;
    if (this.#indexStamp !== stampOf(this.index)) {
      rmSync(this.index, { recursive: true, force: true });
      await this.git(["read-tree", start]);
    }
    const { folders, gitlinks } = this.#readers;
    const untouched = await folders.untouchedIn(this.paths.path, before, this.#statCache);
    const scan = await scanWorktree(objects, this, before, { asked, untouched });
    await markLeftOut(this.#repository, this);
    const ignores = existsSync(this.#ignoreFile)
      ? ["-c", `core.excludesFile=${this.#ignoreFile}`]
      : [];
    const submodules = await gitlinks.pathsIn(before);
    const added = await addWork({ worktree: this, ignores, submodules, isPersons }, scan);
    const tree = await this.git(["write-tree"]);
    this.#indexStamp = stampOf(this.index);
    this.#checkedOutTree = null;
    // An edit that was left out is still in its file.
    this.#fresh = added.leftOut.length === 0 ? { tree, isUndisturbed: () => true } : null;
    return { tree, ...added };
  }

  /** The tracked files that may differ from `index`, judged by their sizes and times. */
  async touchedFiles(index: string): Promise<string[]> {
    const command = ["diff-files", "--name-only", "-z", "--ignore-submodules=all"];
    return (await this.#run(command, {}, index)).stdout.split("\0").filter(Boolean);
  }

  /** Makes the next snapshot read every file again, as it must if git has lost their objects. */
  distrustIndex(): void {
    this.#indexStamp = null;
    rmSync(`${this.index}.lock`, { force: true });
  }

  async #reuse(commit: string, head: string, template: Template): Promise<boolean> {
    try {
      const { tree } = await this.#repository.objects.commit(commit);
      if (!(await this.#canResetTo(tree))) return false;
      const condition = await this.#restoreFiles(commit, tree);
      if (condition === "broken") return false;
      const kept = this.#provided.flatMap((file) => ["-e", ignorePattern(file)]);
      if (condition === "extra-files") await this.git(["clean", "-ffdxq", ...kept]);
      writeInnerRepository(this.paths.path, await template, head, this.index);
      return true;
    } catch (error) {
      if (!(error instanceof GitError) && !codeOf(error)) throw error;
      // A folder without write permission, say. The caller makes a new checkout instead.
      logIgnored("resetting a used worktree", error);
      return false;
    }
  }

  /**
   * Whether a reset to `tree` can reuse these files. It cannot if .gitattributes differ: git
   * rewrites only files whose content differs, so the rest would keep their old line endings and
   * filters.
   */
  async #canResetTo(tree: string): Promise<boolean> {
    if (!this.#isIntact() || this.#indexStamp !== stampOf(this.index)) return false;
    const { folders } = this.#readers;
    const first = await this.#repository.objects.commit(this.#lastFullCheckout.commit);
    return (await folders.attributesOf(tree)) === (await folders.attributesOf(first.tree));
  }

  async #restoreFiles(commit: string, tree: string): Promise<FolderCondition> {
    const expected = new Set([".git", ...this.#provided.map((file) => file.replace(/\/$/, ""))]);
    const repairFolders = () =>
      this.#readers.folders.repair(this.paths.path, tree, expected, this.#statCache);
    if (this.#repository.sparse) {
      // The same tree can have other files present, so there is no shortcut.
      this.#indexStamp = null;
      await this.#checkOut(commit);
      this.#indexStamp = stampOf(this.index);
      return repairFolders();
    }
    if (this.#fresh?.tree === tree && this.#fresh.isUndisturbed()) return repairFolders();
    if (this.#checkedOutTree === tree && !this.#isIndexWorthRenewing()) {
      // Comparing the files costs a fraction of a reset, and most checks leave them unchanged.
      const comparison = this.#run(["diff-files", "--quiet", "--ignore-submodules=dirty"], {
        allow: [1, 128],
      });
      const [{ status }, condition] = await Promise.all([comparison, repairFolders()]);
      if (status === 0) return condition;
    }
    await this.#readTree(tree);
    return repairFolders();
  }

  async #checkOut(commit: string, signal?: AbortSignal): Promise<void> {
    const { sparse } = this.#repository;
    // Parallel writes are slower on a spinning disk, so the user's own setting stands.
    const parallel = configValue(this.#repository, "checkout.workers") ? [] : PARALLEL_CHECKOUT;
    const args = [...parallel, "read-tree", "--reset", "-u", commit];
    if (!sparse) return void (await this.#run(args, { signal }));
    await sparse.checkOut(commit, this.paths.path, this.index);
    copyFileSync(this.index, sparseIndexOf(this));
  }

  async #readTree(tree: string): Promise<void> {
    this.#indexStamp = this.#fresh = null; // A failure leaves the files half-way.
    await this.git(["read-tree", "--reset", "-u", tree]);
    this.#indexStamp = stampOf(this.index);
    this.#checkedOutTree = tree;
  }

  /**
   * Git cannot trust the time of a file that is no older than the index, and reads all of it. Writing
   * the index again ends that, but only once the second of the checkout is over.
   */
  #isIndexWorthRenewing(): boolean {
    const { at } = this.#lastFullCheckout;
    const isLater = (ms: number) => Math.floor(ms / 1000) > at;
    return !isLater(statSync(this.index).mtimeMs) && isLater(Date.now());
  }

  /**
   * Whether the checkout is still a real folder. A link in its place could lead to the user's own
   * checkout.
   */
  #isIntact(): boolean {
    return [path.dirname(this.paths.path), this.paths.path].every((folder) =>
      lstatSync(folder, { throwIfNoEntry: false })?.isDirectory(),
    );
  }

  /** Whether set-up or a service made this path. */
  isProvided(file: string): boolean {
    return [...this.#provided, ...this.#madeByServices].some((provided) =>
      `${file}/`.startsWith(`${provided.replace(/\/$/, "")}/`),
    );
  }

  /** Runs git on the worktree's files, with proctor's own index and the user's object store. */
  async git(
    args: string[],
    options: Pick<GitOptions, "allow" | "input" | "signal"> = {},
  ): Promise<string> {
    return (await this.#run(args, options)).stdout.replace(/\n$/, "");
  }

  #run(args: string[], options: GitOptions, index = this.index) {
    const { git, gitDir } = this.#repository;
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: this.paths.path, GIT_INDEX_FILE: index };
    return withGrace(this.stopSignal, STOP_GRACE_MS, (overdue) => {
      const signal = options.signal ? AbortSignal.any([overdue, options.signal]) : overdue;
      return git.run(args, { ...options, cwd: this.paths.path, env, signal }).finally(() => {
        this.wasGitKilled ||= overdue.aborted;
      });
    });
  }
}

/**
 * A checkout is named like the user's, because some tools name a project after its folder. Other
 * tools break on a space or a hidden folder.
 */
export function checkoutName({ root }: Repository): string {
  return path.basename(root).replace(/^\.+/, "").replace(/\s+/g, "-") || "project";
}

function stampOf(file: string): string {
  const stats = lstatSync(file, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : "missing";
}

function ignorePattern(file: string): string {
  return `/${file.replace(/\/$/, "").replace(/[\\*?[ ]/g, "\\$&")}`;
}

/**
 * The user's global ignore patterns. Git reads only one `core.excludesFile`, so they have to be
 * copied into proctor's.
 */
function globalIgnores(repository: Repository): string {
  const standard = path.join(
    process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config"),
    "git/ignore",
  );
  const file =
    configValue(repository, "core.excludesfile")?.replace(/^~(?=\/)/, os.homedir()) ?? standard;
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
