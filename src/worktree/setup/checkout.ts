import fs from "node:fs/promises";
import path from "node:path";
import type { Git } from "../../git/git.ts";

/** A folder's tracked files, seen through an index of our own and the filters of the repository that lends them. */
export class Checkout {
  readonly #git: Git;
  readonly #where: { cwd: string; env: NodeJS.ProcessEnv };

  constructor(git: Git, lender: string, folder: string, index: string) {
    this.#git = git;
    this.#where = {
      cwd: folder,
      env: { GIT_DIR: lender, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index },
    };
  }

  /** Makes the empty `folder` a repository at `commit` that borrows its objects from the git folder `lender`. */
  static async create(git: Git, lender: string, folder: string, commit: string): Promise<Checkout> {
    const own = path.join(folder, ".git");
    const format = commit.length === 64 ? "sha256" : "sha1";
    await git.run(["init", "--quiet", "--template=", `--object-format=${format}`, folder]);
    await fs.writeFile(
      path.join(own, "objects/info/alternates"),
      `${path.join(lender, "objects")}\n`,
    );
    await fs.copyFile(path.join(lender, "shallow"), path.join(own, "shallow")).catch(() => {});
    await git.run(["--git-dir", own, "update-ref", "--no-deref", "HEAD", commit]);
    const checkout = new Checkout(git, lender, folder, path.join(own, "index"));
    await checkout.reset(commit);
    return checkout;
  }

  /** Takes note of files that are already those of `commit`, so that `reset` rewrites only what changes later. */
  async adopt(commit: string): Promise<void> {
    await this.#git.run(["read-tree", "--reset", commit], this.#where);
    await this.#git.run(["update-index", "-q", "--ignore-submodules", "--refresh"], {
      ...this.#where,
      allow: [1],
    });
  }

  async reset(commit: string): Promise<void> {
    await this.#git.run(["read-tree", "--reset", "-u", commit], this.#where);
  }

  /** Ignored or not. A folder with nothing tracked in it is one entry. */
  async untracked(): Promise<string[]> {
    const entries = await this.#git.list(
      ["ls-files", "-z", "--others", "--directory"],
      this.#where,
    );
    return entries.map((entry) => entry.replace(/\/$/, ""));
  }

  /** Those of `files` that the attributes send through the filter `name`. */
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
