import type { Scope } from "../control/select.ts";
import type { Settings } from "../rules/settings.ts";
import { removeFolder } from "../worktree/remove.ts";
import { tenantName } from "../worktree/tenants.ts";
import { Workshop } from "./workshop.ts";

type Options = Scope & { settings: Settings; env: NodeJS.ProcessEnv };

/** For checking commits outside a run: one workshop for each set-up command that their receipts name. */
export class Workshops {
  readonly #options: Options;
  readonly #run = tenantName("recheck");
  readonly #bySetup = new Map<string | undefined, Workshop>();

  constructor(options: Options) {
    this.#options = options;
  }

  with(given: string | null | undefined): Workshop {
    const setup = given ?? undefined;
    const { store, repository, settings, env } = this.#options;
    const name = String(this.#bySetup.size);
    const workshop =
      this.#bySetup.get(setup) ??
      new Workshop({
        repository,
        home: store.home,
        settings: { ...settings, setup },
        env,
        run: this.#run,
        name,
        onInstall: () => {},
      });
    this.#bySetup.set(setup, workshop);
    return workshop;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#bySetup.values()].map((workshop) => workshop.close()));
    await removeFolder(this.#options.store.home.worktrees(this.#run));
  }
}
