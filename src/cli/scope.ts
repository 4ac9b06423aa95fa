import { type Scope, withScope } from "../control/select.ts";
import type { Journal } from "../store/journal.ts";
import { quote } from "../text/shell.ts";

/** Opens the store and the repository that this folder is in, for the length of one command. */
export function inScope<T>(plan: string | undefined, command: (scope: Scope) => Promise<T> | T): Promise<T> {
  return withScope(process.cwd(), process.env, (scope) => command({ ...scope, plan }));
}

/** What a suggested command needs in order to mean this run. */
export function runFlagFor({ store, repository }: Scope, journal: Journal): string {
  return store.runsOf(repository.gitDir).length > 1 ? ` --run ${quote(journal.state.planPath)}` : "";
}
