import type { Provisioner } from "../provisioner.ts";
import { InstallCache } from "./install-cache.ts";
import type { SetupOptions } from "./options.ts";
import { Originals } from "./originals.ts";
import { Recipes } from "./recipe.ts";
import { Submodules } from "./submodules.ts";
import { Trees } from "./trees.ts";
import { WorktreeSetup } from "./worktree-setup.ts";

/**
 * Creates the provisioner that sets up worktrees. Its `describe` lists the commands that set-up
 * would run for a commit.
 */
export function createProvisioner(
  options: SetupOptions,
): Provisioner & { describe(commit: string): Promise<string[]> } {
  const trees = new Trees(options.objects);
  const recipes = new Recipes(options, trees);
  const submodules = new Submodules(options);
  const cache = new InstallCache(options, trees, submodules);
  const originals = new Originals(options.originalsDir);
  const shared = { options, trees, submodules, cache, originals, everProvided: new Set<string>() };
  const setups = new Map<string, WorktreeSetup>();
  return {
    async provide(worktree, commit, signal) {
      const setup = setups.get(worktree.path) ?? new WorktreeSetup(shared, worktree);
      setups.set(worktree.path, setup);
      return setup.provide(await recipes.for(commit), signal);
    },
    async describe(commit) {
      const { installs, custom } = await recipes.for(commit);
      return custom ? [custom.shown] : installs.map(({ command }) => command.shown);
    },
  };
}
