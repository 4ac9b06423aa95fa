import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { logIgnored } from "../../debug.ts";
import { messageOf } from "../../errors.ts";
import { Memo } from "../../git/memo.ts";
import { digest } from "../../text/hash.ts";
import { quote } from "../../text/shell.ts";
import { SetupError } from "../provisioner.ts";
import { Checkout } from "./checkout.ts";
import { makeParentFolders, remove } from "./files.ts";
import type { SetupOptions } from "./options.ts";

interface Gitlink {
  path: string;
  id: string;
}

/** A commit that holds gitlinks. */
interface Parent {
  /** The git folder that has the commit. */
  sourceGitDir: string;
  commit: string;
  /** The repository's path within the top repository. */
  prefix: string;
  /** The address that the repository was cloned from, if its git folder does not record one. */
  url?: string;
}

/** A submodule that can be checked out. */
export interface Submodule {
  path: string;
  commit: string;
  sourceGitDir: string;
}

/**
 * Finds the commits that gitlinks name: in the user's own clones if possible, else by a fetch into
 * the cache.
 */
export class Submodules {
  readonly #options: SetupOptions;
  readonly #found = new Memo<Submodule[]>(1000);

  constructor(options: SetupOptions) {
    this.#options = options;
  }

  /** The submodules of `commit`, nested ones too, each after the one that holds it. */
  of(commit: string, gitlinks: Gitlink[]): Promise<Submodule[]> {
    return this.#findAll({ sourceGitDir: this.#options.gitDir, commit, prefix: "" }, gitlinks);
  }

  /**
   * Checks out each submodule afresh in `folder`. Resolves to a function that undoes later changes
   * to their tracked files.
   */
  async checkOut(submodules: Submodule[], folder: string): Promise<() => Promise<void>> {
    const checkouts = new Map<Checkout, string>();
    for (const submodule of submodules) {
      const target = makeParentFolders(folder, submodule.path);
      await remove(target);
      checkouts.set(
        await Checkout.create(this.#options.git, submodule.sourceGitDir, target, submodule.commit),
        submodule.commit,
      );
    }
    return async () => {
      for (const [checkout, commit] of checkouts) await checkout.reset(commit);
    };
  }

  async #findAll(parent: Parent, gitlinks: Gitlink[]): Promise<Submodule[]> {
    const found: Submodule[] = [];
    for (const link of gitlinks) {
      found.push(
        ...(await this.#found.get(link.id + parent.prefix + link.path, () =>
          this.#find(parent, link),
        )),
      );
    }
    return found;
  }

  async #find(parent: Parent, link: Gitlink): Promise<Submodule[]> {
    const where = parent.prefix + link.path;
    const declared = await this.#config(parent.sourceGitDir, [
      "--blob",
      `${parent.commit}:.gitmodules`,
    ]);
    const section = [...declared].find(
      ([key, value]) => /^submodule\..+\.path$/.test(key) && value === link.path,
    );
    // A gitlink with no entry in .gitmodules was added by accident. It is an empty folder in every
    // clone, and so it is here.
    if (!section) return [];
    const key = section[0].slice(0, -".path".length);
    const configured = await this.#config(parent.sourceGitDir, []);

    const own = await this.#ownClone(
      where,
      path.join(parent.sourceGitDir, "modules", key.slice("submodule.".length)),
    );
    const base =
      parent.url ??
      configured.get("remote.origin.url") ??
      path.join(this.#options.root, parent.prefix);
    const url = configured.get(`${key}.url`) ?? resolveUrl(declared.get(`${key}.url`) ?? "", base);
    const wanted = (configured.get(`${key}.update`) ?? declared.get(`${key}.update`)) !== "none";
    const local = own !== undefined && (await this.#has(own, link.id));
    if (!local && !wanted) return [];
    const sourceGitDir = local
      ? own
      : await this.#fetch(where, url, link.id, configured.has(`${key}.url`));

    const entries = await this.#git(sourceGitDir, ["ls-tree", "-r", "-z", link.id]);
    const gitlinks = [...entries.stdout.matchAll(/(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g)];
    const nested = await this.#findAll(
      { sourceGitDir, commit: link.id, prefix: `${where}/`, url },
      gitlinks.map(([, id = "", path = ""]) => ({ id, path })),
    );
    return [{ path: where, commit: link.id, sourceGitDir }, ...nested];
  }

  async #ownClone(where: string, usualFolder: string): Promise<string | undefined> {
    const dotGit = path.join(this.#options.root, where, ".git");
    const { status, stdout } = await this.#options.git.run(
      ["rev-parse", "--resolve-git-dir", dotGit],
      {
        allow: [128],
      },
    );
    if (status === 0) return path.resolve(stdout.replace(/\n$/, ""));
    return existsSync(path.join(usualFolder, "objects")) ? usualFolder : undefined;
  }

  async #fetch(where: string, url: string, commit: string, chosenByUser: boolean): Promise<string> {
    const { git, cacheDir, timeoutMs } = this.#options;
    const mirror = path.join(cacheDir, "submodules", digest(url));
    if (existsSync(mirror) && (await this.#has(mirror, commit))) return mirror;
    await fs.mkdir(mirror, { recursive: true });
    await git.run([
      "init",
      "--quiet",
      "--bare",
      `--object-format=${commit.length === 64 ? "sha256" : "sha1"}`,
      mirror,
    ]);
    // An address from .gitmodules is as untrusted here as it is to `git submodule`.
    const env = { GIT_DIR: mirror, GIT_PROTOCOL_FROM_USER: chosenByUser ? "1" : "0" };
    let cause = "";
    // Not every server hands out a commit by its id.
    for (const refspec of [`${commit}:refs/kept/${commit}`, "+refs/heads/*:refs/heads/*"]) {
      try {
        await git.run(["fetch", "--quiet", "--", url, refspec], { env, timeoutMs });
        if (await this.#has(mirror, commit)) return mirror;
      } catch (error) {
        logIgnored("fetching a submodule", error);
        cause ||= messageOf(error);
      }
    }
    const advice = `run \`git submodule update --init --recursive\`, or fetch that commit in ${quote(where)}`;
    throw new SetupError(
      `The submodule ${where} needs the commit ${commit.slice(0, 12)}, which is not in your clone and could not be fetched; ${advice}.`,
      cause,
    );
  }

  async #has(gitDir: string, commit: string): Promise<boolean> {
    return (
      (await this.#git(gitDir, ["cat-file", "-e", `${commit}^{commit}`], [1, 128])).status === 0
    );
  }

  async #config(gitDir: string, source: string[]): Promise<Map<string, string>> {
    const { stdout } = await this.#git(gitDir, ["config", "-z", ...source, "--list"], [1, 128]);
    return new Map(
      [...stdout.matchAll(/([^\n\0]+)\n([^\0]*)/g)].map(([, key = "", value = ""]) => [key, value]),
    );
  }

  /**
   * Runs git on a submodule's git folder. Git fails if the work tree in its configuration is gone,
   * so another is named, though none is used.
   */
  #git(gitDir: string, args: string[], allow: number[] = []) {
    return this.#options.git.run(args, {
      env: { GIT_DIR: gitDir, GIT_WORK_TREE: this.#options.root },
      allow,
    });
  }
}

/** An address that starts with `./` or `../` is relative to the parent's. */
function resolveUrl(url: string, base: string): string {
  if (url.startsWith("./")) return `${base.replace(/\/$/, "")}/${url.slice(2)}`;
  if (!url.startsWith("../")) return url;
  const above = base.replace(/[^/:]+\/?$/, "");
  const rest = url.slice(3);
  return rest.startsWith("../") ? resolveUrl(rest, above) : above + rest;
}
