// The user's sparse checkout, which worktrees copy. Git marks each file that it leaves out with the
// skip-worktree bit in the index, and never takes such a file for a deleted one.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Git } from "./git.ts";
import type { Repository } from "./repository.ts";
import { changesBetween, treeWith } from "./trees.ts";

/** Has git apply the patterns, and clear the skip-worktree bit of each file that is there. */
export const WITH_SPARSE_CHECKOUT = [
  "core.sparseCheckout=true",
  "index.sparse=false",
  "sparse.expectFilesOutsideOfPatterns=false",
].flatMap((setting) => ["-c", setting]);

export const PATTERNS_FILE = "info/sparse-checkout";

type Source = Pick<Repository, "git" | "objects" | "diffs">;

export class SparseCheckout {
  readonly patterns: string;
  readonly #source: Source;
  /** The git folder of the user's own checkout, since each linked worktree has its own patterns. */
  readonly #gitDir: string;
  /** The user's HEAD when proctor started, if there was one. */
  readonly #head: string | undefined;
  #leftOut: Promise<string[]> | undefined;

  /** Null unless the user's checkout is sparse. */
  static async read(source: Source, config: Repository["config"]): Promise<SparseCheckout | null> {
    const setting = config.findLast(([key]) => key === "core.sparsecheckout")?.[1];
    if (!/^(true|yes|on|1)$/i.test(setting ?? "")) return null;
    const [gitDir, head] = await Promise.all([
      source.git.text(["rev-parse", "--absolute-git-dir"]),
      source.git.text(["rev-parse", "--verify", "--quiet", "HEAD"], { allow: [1] }),
    ]);
    if (!existsSync(path.join(gitDir, PATTERNS_FILE))) return null;
    return new SparseCheckout(source, gitDir, head || undefined);
  }

  private constructor(source: Source, gitDir: string, head: string | undefined) {
    this.#source = source;
    this.#gitDir = gitDir;
    this.#head = head;
    this.patterns = readFileSync(path.join(gitDir, PATTERNS_FILE), "utf8");
  }

  /**
   * Makes `folder` hold the files of `commit` that match the patterns, and those that steps have
   * written elsewhere, which their checks and later steps need.
   */
  async checkOut(commit: string, folder: string, index: string): Promise<void> {
    const env = { GIT_DIR: this.#gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index };
    const run = (args: string[], input = "") =>
      this.#source.git.run(args, { cwd: folder, env, input });
    await run([...WITH_SPARSE_CHECKOUT, "read-tree", "--reset", "-u", commit]);
    const written = await this.#writtenIn(commit);
    if (written.size === 0) return;
    const skipped = skippedIn((await run(["ls-files", "-z", "-t"])).stdout);
    const input = skipped.flatMap((file) => (written.has(file) ? `${file}\0` : [])).join("");
    if (!input) return;
    await run(["update-index", "--no-skip-worktree", "-z", "--stdin"], input);
    await run(["checkout-index", "--force", "--index", "-z", "--stdin"], input);
  }

  /** The files that the user's checkout leaves out, and so does a worktree of `commit`. */
  async leftOutOf(commit: string): Promise<Set<string>> {
    this.#leftOut ??= skippedBy(this.#source.git);
    const written = await this.#writtenIn(commit);
    return new Set((await this.#leftOut).filter((file) => !written.has(file)));
  }

  /**
   * The files that differ from the user's HEAD. A step's commit may be audited after it was merged
   * into that, so its own files count too.
   */
  async #writtenIn(commit: string): Promise<Set<string>> {
    const { parents, message } = await this.#source.objects.commit(commit);
    const parent = /^Proctor-Run: /m.test(message) ? parents[0] : undefined;
    const isThere = parent && (await this.#source.objects.info(parent));
    const changes = await Promise.all(
      [this.#head, isThere && parent].map((from) =>
        from ? changesBetween(this.#source, from, commit) : [],
      ),
    );
    return new Set(changes.flat().flatMap((change) => (change.after ? change.path : [])));
  }
}

/** The files with the skip-worktree bit, in the output of `git ls-files -z -t`. */
export function skippedIn(listing: string): string[] {
  return listing.split("\0").flatMap((row) => (row.startsWith("S ") ? row.slice(2) : []));
}

async function skippedBy(git: Git): Promise<string[]> {
  return skippedIn((await git.run(["ls-files", "-z", "-t"])).stdout);
}

/** The remotes from which a partial clone fetches the objects that it lacks. */
export function promisorRemotes(config: Repository["config"]): string[] {
  const names = config.flatMap(([key, value]) => {
    if (key === "extensions.partialclone") return value;
    return (value !== "false" && /^remote\.(.+)\.promisor$/.exec(key)?.[1]) || [];
  });
  return [...new Set(names)];
}

/**
 * What to give `git grep` in place of `commit`. In a sparse, partial clone it would fetch every file
 * that the checkout leaves out, one at a time, so those are not searched.
 */
export async function searchableTree(repository: Repository, commit: string): Promise<string> {
  const { sparse, config } = repository;
  if (!sparse || promisorRemotes(config).length === 0) return commit;
  const leftOut = [...(await sparse.leftOutOf(commit))];
  return treeWith(repository, commit, new Map(leftOut.map((file) => [file, null])));
}
