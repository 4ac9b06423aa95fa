import type { Settings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { ownerName } from "../worktree/owners.ts";
import { removeFolder } from "../worktree/remove.ts";
import { Workspace } from "./workspace.ts";

type WorkspaceCacheOptions = CommandContext & {
  settings: Settings;
  env: NodeJS.ProcessEnv;
  onWarning?(text: string): void;
};

/**
 * Workspaces for checking commits outside a run: one for each set-up command that the commits'
 * receipts name.
 */
export class WorkspaceCache {
  readonly #options: WorkspaceCacheOptions;
  readonly #run = ownerName("recheck");
  readonly #bySetup = new Map<string | undefined, Workspace>();

  constructor(options: WorkspaceCacheOptions) {
    this.#options = options;
  }

  forSetup(given: string | null | undefined): Workspace {
    const setup = given ?? undefined;
    const { store, repository, settings, env, onWarning } = this.#options;
    const name = String(this.#bySetup.size);
    const workspace =
      this.#bySetup.get(setup) ??
      new Workspace({
        repository,
        home: store.home,
        settings: { ...settings, setup },
        env,
        run: this.#run,
        name,
        onInstall: () => {},
        onWarning,
      });
    this.#bySetup.set(setup, workspace);
    return workspace;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#bySetup.values()].map((workspace) => workspace.close()));
    await removeFolder(this.#options.store.home.worktrees(this.#run));
  }
}
