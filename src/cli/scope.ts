import type { Scope } from "../control/select.ts";
import { openRepository } from "../git/repository.ts";
import type { Journal } from "../store/journal.ts";
import { Store } from "../store/store.ts";
import { quote } from "../text/shell.ts";

/** Opens the store and the repository that this folder is in, for the length of one command. */
export async function inScope<T>(plan: string | undefined, command: (scope: Scope) => Promise<T> | T): Promise<T> {
  const repository = await openRepository(process.cwd(), process.env);
  const store = new Store(process.env);
  try {
    return await command({ store, repository, plan });
  } finally {
    repository.objects.close();
    store.close();
  }
}

/** What a suggested command needs in order to mean this run. */
export function runFlagFor({ store, repository }: Scope, journal: Journal): string {
  return store.runsOf(repository.gitDir).length > 1 ? ` --run ${quote(journal.state.planPath)}` : "";
}
