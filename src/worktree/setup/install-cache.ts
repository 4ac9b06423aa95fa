import { randomUUID } from "node:crypto";
import { constants, existsSync, readFileSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { ignoring, logIgnored } from "../../debug.ts";
import { Checkout } from "./checkout.ts";
import { SetupContext } from "./context.ts";
import {
  copy,
  LARGE_FILE_BYTES,
  lstatIfExists,
  makeParentFolders,
  remove,
  replaceWithCopy,
} from "./files.ts";
import type { SetupOptions } from "./options.ts";
import type { Recipe } from "./recipe.ts";
import { compare, everyStamp, isSliceOver, stamp, yieldToEventLoop } from "./stamps.ts";
import type { Submodules } from "./submodules.ts";
import type { Trees } from "./trees.ts";

type KeyedInstall = Recipe["installs"][number];

const MAX_ENTRIES = 8;
/** A half-made entry that is this old belongs to a process that died. */
const ABANDONED_MS = 24 * 3_600_000;

/**
 * A cache of installed dependencies that can be copied between worktrees. Each is made in a
 * checkout that no agent or check has used. An entry holds `files/` and `paths.json`, which is null
 * for an install that turned out not to be movable.
 */
export class InstallCache {
  readonly #options: SetupOptions;
  readonly #trees: Trees;
  readonly #submodules: Submodules;
  readonly #folder: string;
  readonly #inProgress = new Map<string, Promise<void>>();

  constructor(options: SetupOptions, trees: Trees, submodules: Submodules) {
    this.#options = options;
    this.#trees = trees;
    this.#submodules = submodules;
    this.#folder = path.join(options.cacheDir, "installs");
  }

  /**
   * Copies a cached install into a worktree, and maps each copied path to the folder that holds its
   * original. Null if the install has to be run in the worktree itself.
   */
  async copyTo(context: SetupContext, install: KeyedInstall): Promise<Map<string, string> | null> {
    if (!install.installer.mayMove) return null;
    const entry = path.join(this.#folder, install.key);
    const list = path.join(entry, "paths.json");
    await this.#once(entry, context.signal, () => this.#make(entry, context, install));

    const paths: string[] | null | undefined = await fs
      .readFile(list, "utf8")
      .then(JSON.parse)
      .catch(ignoring("reading a cached install's list of paths"));
    if (!paths) return null;
    for (const file of paths) if (await this.#trees.at(context.recipe.tree, file)) return null;
    const files = path.join(entry, "files");
    try {
      await fs.utimes(entry, new Date(), new Date());
      for (const file of paths)
        await replaceWithCopy(path.join(files, file), context.paths.path, file);
      await fs.access(list); // Another process may have evicted it meanwhile.
      return new Map(paths.map((file) => [file, files]));
    } catch (error) {
      logIgnored("copying a cached install", error);
      await context.remove(paths);
      return null;
    }
  }

  /**
   * Makes a cache entry unless it exists, one caller at a time. A failure may be due to one
   * commit's source, so callers who waited then try for themselves.
   */
  async #once(entry: string, signal: AbortSignal, make: () => Promise<void>): Promise<void> {
    for (let other = this.#inProgress.get(entry); other; other = this.#inProgress.get(entry)) {
      await settled(other, signal);
    }
    if (existsSync(entry)) return;
    const making = make().finally(() => this.#inProgress.delete(entry));
    this.#inProgress.set(entry, making);
    await making;
  }

  async #make(
    entry: string,
    { paths: worktree, recipe, signal }: SetupContext,
    install: KeyedInstall,
  ): Promise<void> {
    const { git, gitDir, sparse } = this.#options;
    const scratch = await fs.realpath(await fs.mkdtemp(path.join(worktree.scratch, "install-")));
    const folder = path.join(scratch, path.basename(worktree.path));
    const draft = this.#temporaryName();
    try {
      const checkout = await Checkout.create(git, gitDir, folder, recipe.commit, sparse);
      // Checks will use this install, so in a sandbox it must not be made from the agents' package
      // cache.
      const context = new SetupContext(
        this.#options,
        { path: folder, scratch, role: "check", variables: worktree.variables },
        checkout,
        recipe,
        signal,
      );
      await this.#submodules.checkOut(
        await this.#submodules.of(recipe.commit, recipe.gitlinks),
        folder,
      );
      await context.placeCopies();
      const given = await stamp(folder, [
        ...recipe.copies,
        ...recipe.gitlinks.map((link) => link.path),
      ]);
      const { made, fromSource } = await context.install(install);
      const { added, changed } = await compare(folder, given);
      const movable =
        !fromSource &&
        added.length + changed.size === 0 &&
        !(await refersToOwnLocation(folder, made));

      const files = path.join(draft, "files");
      await fs.mkdir(files, { recursive: true, mode: 0o700 });
      for (const file of movable ? made : []) {
        const [from, to] = [path.join(folder, file), makeParentFolders(files, file)];
        await fs.rename(from, to).catch((error) => {
          logIgnored("moving an install into the cache, before copying it instead", error);
          return copy(from, to);
        });
      }
      await fs.writeFile(path.join(draft, "paths.json"), JSON.stringify(movable ? made : null));
      await fs.rename(draft, entry).catch(ignoring("adding an install that may already be cached"));
      await this.#evict();
    } finally {
      await Promise.all([remove(scratch), remove(draft)]);
    }
  }

  async #evict(): Promise<void> {
    const all = (await fs.readdir(this.#folder)).map((name) => {
      const entry = path.join(this.#folder, name);
      return {
        entry,
        isTemporary: name.startsWith("."),
        usedAt: lstatIfExists(entry)?.mtimeMs ?? 0,
      };
    });
    const surplus = all
      .filter(({ isTemporary }) => !isTemporary)
      .sort((a, b) => b.usedAt - a.usedAt)
      .slice(MAX_ENTRIES);
    const abandoned = all.filter(
      ({ isTemporary, usedAt }) => isTemporary && Date.now() - usedAt > ABANDONED_MS,
    );
    for (const { entry } of [...surplus, ...abandoned]) {
      // Rename the entry first, so that nobody takes a half-deleted entry for a whole one.
      const renamed = this.#temporaryName();
      await fs.rename(entry, renamed).catch(ignoring("evicting a cached install"));
      await remove(renamed);
    }
  }

  #temporaryName(): string {
    return path.join(this.#folder, `.${randomUUID()}`);
  }
}

/** Whether anything under `paths` holds the name of `folder`, or is a link that leads out of it. */
async function refersToOwnLocation(folder: string, paths: string[]): Promise<boolean> {
  // Search for the random part of the folder's path, which reads the same inside a URL or a JSON
  // string.
  const randomName = path.basename(path.dirname(folder));
  const entries = everyStamp(await stamp(folder, paths));
  const reader = async () => {
    for (const [name, { mode, size }] of entries) {
      if (isSliceOver()) await yieldToEventLoop();
      const file = path.join(folder, name);
      const type = mode & constants.S_IFMT;
      if (type === constants.S_IFREG && (await read(file, size)).includes(randomName)) return true;
      if (type !== constants.S_IFLNK) continue;
      const target = await fs.readlink(file);
      const relative = !path.isAbsolute(target);
      if (
        relative
          ? path.join(path.dirname(name), target).startsWith("../")
          : target.startsWith(folder)
      )
        return true;
    }
    return false;
  };
  const assumeMentioned = (error: unknown) => {
    logIgnored("searching an install for its own path", error);
    return true;
  };
  const answers = await Promise.all(
    Array.from({ length: 4 }, () => reader().catch(assumeMentioned)),
  );
  return answers.includes(true);
}

/** Most files are small, and for those a blocking read is several times faster. */
async function read(file: string, size: number): Promise<Buffer> {
  return size < LARGE_FILE_BYTES ? readFileSync(file) : fs.readFile(file);
}

async function settled(work: Promise<void>, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise<void>((resolve) => {
    const done = () => {
      signal.removeEventListener("abort", done);
      resolve();
    };
    signal.addEventListener("abort", done);
    work.then(done, done);
  });
  signal.throwIfAborted();
}
