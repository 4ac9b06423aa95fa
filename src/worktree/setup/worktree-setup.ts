import fs from "node:fs/promises";
import path from "node:path";
import { logIgnored } from "../../debug.ts";
import type { WorktreePaths } from "../provisioner.ts";
import { Checkout } from "./checkout.ts";
import { SetupContext } from "./context.ts";
import { ancestors, lstatIfExists, makeParentFolders, remove } from "./files.ts";
import type { InstallCache } from "./install-cache.ts";
import { requireLfsContent } from "./lfs.ts";
import type { SetupOptions } from "./options.ts";
import type { Originals } from "./originals.ts";
import { ProvidedFiles } from "./provided.ts";
import type { Recipe } from "./recipe.ts";
import { compare, type Stamps, stamp } from "./stamps.ts";
import type { Submodules } from "./submodules.ts";
import type { Trees } from "./trees.ts";

/** The options and caches that the set-ups of all worktrees share. */
export interface SharedSetup {
  options: SetupOptions;
  trees: Trees;
  submodules: Submodules;
  cache: InstallCache;
  originals: Originals;
  /** Every path that set-up has made so far. A commit that tracks one of them is set up anew. */
  everProvided: Set<string>;
}

interface Installed {
  recipe: Recipe;
  provided: ProvidedFiles;
  /** Whether the install holds something built from the source, and so suits no other tree. */
  fromSource: boolean;
}

/**
 * The set-up of one pooled worktree, in two layers: what is installed, and what the project's
 * scripts build on that.
 */
export class WorktreeSetup {
  readonly #shared: SharedSetup;
  readonly #worktree: WorktreePaths;
  readonly #checkout: Checkout;
  #installed: Installed | undefined;
  /** The files of the latest install, trusted or not. Their originals are kept until the next. */
  #recorded: ProvidedFiles | undefined;
  readonly #marker: string;
  #built: { tree: string; stamps: Stamps } | undefined;
  /** Whether an earlier set-up, even a failed one, may have left something here. */
  #used = false;
  #lfsSeenIn: string | undefined;

  constructor(shared: SharedSetup, worktree: WorktreePaths) {
    const { git, gitDir, sparse } = shared.options;
    this.#shared = shared;
    this.#worktree = worktree;
    this.#marker = path.join(worktree.scratch, "installed");
    this.#checkout = new Checkout(
      git,
      gitDir,
      worktree.path,
      path.join(worktree.scratch, "setup-index"),
      sparse,
    );
  }

  async provide(recipe: Recipe, signal: AbortSignal): Promise<string[]> {
    const { options, trees } = this.#shared;
    if (recipe.usesLfs) {
      const files = await trees.changedFiles(recipe.tree, this.#lfsSeenIn);
      await requireLfsContent(options, this.#checkout, this.#worktree.path, files);
      this.#lfsSeenIn = recipe.tree;
    }
    const needs =
      recipe.copies.length + recipe.gitlinks.length + recipe.installs.length > 0 ||
      recipe.custom !== null;
    if (!needs && !this.#used) return [];
    this.#used = true;

    // Forget the earlier set-up until this one is done, so that a failure leaves nothing half-made
    // to be trusted.
    let [installed, built] = [this.#installed, this.#built];
    this.#installed = this.#built = undefined;
    const context = new SetupContext(options, this.#worktree, this.#checkout, recipe, signal);
    // A new checkout empties the scratch folder, and with it the worktree's Python environment.
    const isScratchIntact = lstatIfExists(this.#marker);
    if (installed && !(isScratchIntact && (await this.#suits(installed, recipe))))
      installed = built = undefined;
    if (built?.tree !== recipe.tree || !(await this.#cleanBuild(built.stamps))) {
      installed = (await restored(installed)) ?? (await this.#install(context));
      built = await this.#build(context, installed.provided);
    }
    this.#installed = needs ? installed : undefined;
    this.#built = built;
    this.#used = needs;

    const paths = built ? [...built.stamps.keys()] : (installed?.provided.paths ?? []);
    return paths.filter((file) => !recipe.gitlinks.some((link) => link.path === file));
  }

  async #suits({ recipe: earlier, fromSource }: Installed, recipe: Recipe): Promise<boolean> {
    if (earlier.tree === recipe.tree) return true;
    if (fromSource || earlier.key !== recipe.key) return false;
    const { trees, everProvided } = this.#shared;
    for (const file of everProvided) {
      if ((await trees.at(earlier.tree, file))?.id !== (await trees.at(recipe.tree, file))?.id)
        return false;
    }
    return true;
  }

  /**
   * Removes files that were added to a build's output. Returns false if any file was changed or
   * deleted, so that it must be built again.
   */
  async #cleanBuild(stamps: Stamps): Promise<boolean> {
    for (const file of stamps.keys()) makeParentFolders(this.#worktree.path, file);
    const { added, changed } = await compare(this.#worktree.path, stamps);
    for (const file of added) await remove(path.join(this.#worktree.path, file));
    return changed.size === 0;
  }

  async #install(context: SetupContext): Promise<Installed> {
    const { submodules, cache, originals, everProvided } = this.#shared;
    const { recipe, paths: worktree } = context;
    await fs.mkdir(this.#marker, { recursive: true });
    await this.#checkout.adopt(recipe.commit);
    await context.remove(await this.#checkout.untracked());
    for (const link of recipe.gitlinks) {
      await remove(makeParentFolders(worktree.path, link.path));
      await fs.mkdir(path.join(worktree.path, link.path));
    }
    const resetSubmodules = await submodules.checkOut(
      await submodules.of(recipe.commit, recipe.gitlinks),
      worktree.path,
    );
    await context.placeCopies();

    const cached = new Map<string, string>();
    let fromSource = false;
    for (const install of recipe.installs) {
      const copied = await cache.copyTo(context, install);
      for (const [file, folder] of copied ?? []) cached.set(file, folder);
      if (!copied && (await context.install(install)).fromSource) fromSource = true;
    }
    if (recipe.custom) await context.run(recipe.custom, { announce: true });
    await this.#checkout.reset(recipe.commit);
    await resetSubmodules();

    const untracked = await context.untracked();
    for (const file of untracked) everProvided.add(file);
    if (recipe.buildsOnInstall)
      fromSource = untracked.some((file) => /(^|\/)(node_modules|\.pnp\.cjs)$/.test(file));
    const paths = [...untracked, ...recipe.gitlinks.map((link) => link.path)];
    const provided = await ProvidedFiles.record(worktree.path, paths, cached, originals);
    this.#recorded?.release();
    this.#recorded = provided;
    return { recipe, provided, fromSource };
  }

  async #build(
    context: SetupContext,
    provided: ProvidedFiles,
  ): Promise<{ tree: string; stamps: Stamps } | undefined> {
    const { recipe, paths: worktree } = context;
    const builds = recipe.installs.flatMap((install) => install.builds);
    if (builds.length === 0) return undefined;
    const kept = new Set(provided.paths.flatMap((file) => [file, ...ancestors(file)]));
    await this.#checkout.adopt(recipe.commit);
    await context.remove((await context.untracked()).filter((file) => !kept.has(file)));
    for (const command of builds) {
      await context.run(command);
      for (const file of recipe.installs.flatMap((install) => install.programs))
        await makeExecutable(worktree.path, file);
    }
    await this.#checkout.reset(recipe.commit);
    const paths = [...(await context.untracked()), ...recipe.gitlinks.map((link) => link.path)];
    return { tree: recipe.tree, stamps: await stamp(worktree.path, paths) };
  }
}

/**
 * Restores an install's files and returns it. Returns undefined if that fails, as when an original
 * has gone.
 */
async function restored(installed: Installed | undefined): Promise<Installed | undefined> {
  try {
    await installed?.provided.restore();
    return installed;
  } catch (error) {
    logIgnored("restoring installed files, before installing anew", error);
    return undefined;
  }
}

async function makeExecutable(folder: string, file: string): Promise<void> {
  if (
    file.startsWith("../") ||
    !ancestors(file).every((name) => lstatIfExists(path.join(folder, name))?.isDirectory())
  )
    return;
  const stats = lstatIfExists(path.join(folder, file));
  if (stats?.isFile() && !(stats.mode & 0o100))
    await fs.chmod(path.join(folder, file), stats.mode | 0o111);
}
