import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import type { Git } from "../../git/git.ts";
import type { SparseCheckout } from "../../git/sparse.ts";

/**
 * Git operations on a folder during set-up. They use a separate index, and the objects and filters
 * of the repository `sourceGitDir`.
 */
export class Checkout {
  readonly #git: Git;
  readonly #where: { cwd: string; env: NodeJS.ProcessEnv };
  readonly #index: string;
  readonly #sparse: SparseCheckout | null;

  constructor(
    git: Git,
    sourceGitDir: string,
    folder: string,
    index: string,
    sparse: SparseCheckout | null = null,
  ) {
    this.#git = git;
    this.#index = index;
    this.#sparse = sparse;
    this.#where = {
      cwd: folder,
      env: { GIT_DIR: sourceGitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index },
    };
  }

  /**
   * Makes the empty `folder` a repository at `commit` that borrows its objects from the git folder
   * `sourceGitDir`.
   */
  static async create(
    git: Git,
    sourceGitDir: string,
    folder: string,
    commit: string,
    sparse: SparseCheckout | null = null,
  ): Promise<Checkout> {
    const own = path.join(folder, ".git");
    const format = commit.length === 64 ? "sha256" : "sha1";
    await git.run(["init", "--quiet", "--template=", `--object-format=${format}`, folder]);
    await fs.writeFile(
      path.join(own, "objects/info/alternates"),
      `${path.join(sourceGitDir, "objects")}\n`,
    );
    const shallow = path.join(sourceGitDir, "shallow");
    if (existsSync(shallow)) await fs.copyFile(shallow, path.join(own, "shallow"));
    await git.run(["--git-dir", own, "update-ref", "--no-deref", "HEAD", commit]);
    const checkout = new Checkout(git, sourceGitDir, folder, path.join(own, "index"), sparse);
    await checkout.reset(commit);
    return checkout;
  }

  /**
   * Records in the index that the files are already those of `commit`, so that `reset` rewrites
   * only what changes later.
   */
  async adopt(commit: string): Promise<void> {
    await this.#git.run(["read-tree", "--reset", commit], this.#where);
    await this.#git.run(["update-index", "-q", "--ignore-submodules", "--refresh"], {
      ...this.#where,
      allow: [1],
    });
  }

  async reset(commit: string): Promise<void> {
    if (this.#sparse) return this.#sparse.checkOut(commit, this.#where.cwd, this.#index);
    await this.#git.run(["read-tree", "--reset", "-u", commit], this.#where);
  }

  /**
   * The untracked paths, including ignored ones. A folder with nothing tracked in it is one entry.
   */
  async untracked(): Promise<string[]> {
    const entries = await this.#git.list(
      ["ls-files", "-z", "--others", "--directory"],
      this.#where,
    );
    return entries.map((entry) => entry.replace(/\/$/, ""));
  }

  /** The `files` that .gitattributes sends through the filter `name`. */
  async filteredBy(name: string, files: string[]): Promise<string[]> {
    const input = files.join("\0");
    const { stdout } = await this.#git.run(["check-attr", "-z", "--stdin", "filter"], {
      ...this.#where,
      input,
    });
    const fields = stdout.split("\0");
    return files.filter((_, index) => fields[3 * index + 2] === name);
  }
}
