import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { codeOf } from "../errors.ts";
import { GitError } from "../git/git.ts";
import { configValue, type Repository } from "../git/repository.ts";
import { FolderMender } from "./folders.ts";
import { Gitlinks } from "./gitlinks.ts";
import { type Template, writeInnerRepository } from "./inner-repository.ts";
import type { Provisioner, Site } from "./provisioner.ts";
import { removeFolder } from "./remove.ts";
import { explainLfs } from "./setup/lfs.ts";

/**
 * A folder that can be made to hold any commit, and be read back as a tree. Both go through the user's object store
 * and an index that lies outside the folder, so nothing done to the `.git` inside it can affect either.
 */
export class Worktree {
  readonly site: Site;
  /** Holds the checkout, and proctor's own files for it. */
  readonly folder: string;
  readonly #repository: Repository;
  readonly #mender: FolderMender;
  readonly #gitlinks: Gitlinks;
  readonly #index: string;
  readonly #ignoreFile: string;
  /** Untracked paths that set-up made: they survive a reset, and never enter a snapshot. */
  #provided: string[] = [];

  constructor(repository: Repository, folder: string, role: Site["role"], at?: string) {
    this.#repository = repository;
    this.#mender = new FolderMender(repository.objects);
    this.#gitlinks = new Gitlinks(repository.objects);
    this.folder = folder;
    this.#index = path.join(folder, "index");
    this.#ignoreFile = path.join(folder, "ignore");
    // Some tools name a project after its folder.
    const checkout = at ?? path.join(folder, "tree", path.basename(repository.root));
    this.site = { path: checkout, scratch: path.join(folder, "setup"), role };
  }

  /** Makes its files those of `commit`, with `head` as the commit that they appear to be edits to. */
  async reset(commit: string, head: string, template: Template): Promise<void> {
    if (await this.#reuse(commit, head, template)) return;
    await removeFolder(this.folder);
    for (const folder of [this.site.path, this.site.scratch]) mkdirSync(folder, { recursive: true });
    this.#provided = [];
    await this.#git(["read-tree", "--reset", "-u", commit]).catch(explainLfs);
    writeInnerRepository(this.site.path, template, head, this.#index);
  }

  async provide(provisioner: Provisioner, commit: string, signal: AbortSignal): Promise<void> {
    this.#provided = await provisioner.provide(this.site, commit, signal);
    if (this.#provided.length === 0) return rmSync(this.#ignoreFile, { force: true });
    const patterns = `\n${this.#provided.map(ignorePattern).join("\n")}\n`;
    appendFileSync(path.join(this.site.path, ".git/info/exclude"), patterns);
    if (this.site.role === "agent") writeFileSync(this.#ignoreFile, globalIgnores(this.#repository) + patterns);
  }

  /** The tree of what it holds now, ignored files aside. `start` is the commit that it was reset to. */
  async snapshot(start: string): Promise<string> {
    if (!this.#isIntact()) throw new GitError("its worktree is gone");
    const added = await this.#addAll(start).catch((error) => {
      if (error instanceof GitError) return null;
      throw error;
    });
    if (added === null || added.some((file) => file.endsWith("/") || this.#isProvided(file))) {
      await this.#addWithCare(start);
    }
    return this.#git(["write-tree"]);
  }

  async #reuse(commit: string, head: string, template: Template): Promise<boolean> {
    if (!this.#isIntact()) return false;
    try {
      await this.#git(["read-tree", "--reset", "-u", commit]);
      await this.#git(["clean", "-ffdxq", ...this.#provided.flatMap((file) => ["-e", ignorePattern(file)])]);
      const { tree } = await this.#repository.objects.commit(commit);
      if (!(await this.#mender.mend(this.site.path, tree))) return false;
      writeInnerRepository(this.site.path, template, head, this.#index);
      return true;
    } catch (error) {
      if (error instanceof GitError || codeOf(error)) return false; // A folder without write permission, say.
      throw error;
    }
  }

  /** A link in its place could lead to the user's own checkout. */
  #isIntact(): boolean {
    return [path.dirname(this.site.path), this.site.path].every((folder) =>
      lstatSync(folder, { throwIfNoEntry: false })?.isDirectory(),
    );
  }

  async #addAll(start: string): Promise<string[]> {
    const ignores = existsSync(this.#ignoreFile) ? ["-c", `core.excludesFile=${this.#ignoreFile}`] : [];
    // `git add` would run `git status` in each submodule, with whatever filters the agent has configured there.
    const submodules = await this.#gitlinks.pathsIn((await this.#repository.objects.commit(start)).tree);
    const rest = ["--", ...submodules.map((folder) => `:(exclude,literal)${folder}`)];
    const output = await this.#git([...ignores, "-c", "core.safecrlf=false", "add", "--all", "--verbose", ...rest]);
    if (submodules.length > 0) await this.#git(["update-index", "--add", "--remove", "--", ...submodules]);
    return [...output.matchAll(/^add '(.*)'$/gm)].map(([, file = ""]) => file);
  }

  /**
   * For two rare cases. Project generators run `git init`, and git would record such a folder as a bare pointer,
   * losing its files. And a `.gitignore` can un-ignore what set-up provided.
   */
  async #addWithCare(start: string): Promise<void> {
    await this.#git(["read-tree", "--reset", start]);
    const submodules = await this.#git(["config", "-f", ".gitmodules", "--get-regexp", "\\.path$"], [1]);
    for (let flattened = true; flattened; ) {
      const untracked = (await this.#git(["ls-files", "-z", "--others", "--exclude-standard"])).split("\0");
      const nested = untracked.filter(
        (file) =>
          file.endsWith("/") && !this.#isProvided(file) && !`${submodules}\n`.includes(` ${file.slice(0, -1)}\n`),
      );
      for (const folder of nested) await removeFolder(path.join(this.site.path, folder, ".git"));
      flattened = nested.length > 0;
    }
    const leaked = (await this.#addAll(start)).filter((file) => this.#isProvided(file));
    await this.#git(
      ["update-index", "--force-remove", "-z", "--stdin"],
      [],
      leaked.map((file) => `${file}\0`).join(""),
    );
  }

  #isProvided(file: string): boolean {
    return this.#provided.some((provided) => `${file}/`.startsWith(`${provided.replace(/\/$/, "")}/`));
  }

  #git(args: string[], allow: number[] = [], input = ""): Promise<string> {
    const { git, gitDir } = this.#repository;
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: this.site.path, GIT_INDEX_FILE: this.#index };
    return git.text(args, { cwd: this.site.path, env, allow, input });
  }
}

function ignorePattern(file: string): string {
  return `/${file.replace(/\/$/, "").replace(/[\\*?[ ]/g, "\\$&")}`;
}

/** Git reads only one such file, so the user's own patterns have to be carried over into ours. */
function globalIgnores(repository: Repository): string {
  const standard = path.join(process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config"), "git/ignore");
  const file = configValue(repository, "core.excludesfile")?.replace(/^~(?=\/)/, os.homedir()) ?? standard;
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
