import { type CommandContext, withCommandContext } from "../context/command-context.ts";
import { quote } from "../text/shell.ts";

/** Opens the store and the repository that this folder is in, for the length of one command. */
export function inScope<T>(
  plan: string | undefined,
  command: (scope: CommandContext) => Promise<T> | T,
): Promise<T> {
  return withCommandContext(process.cwd(), process.env, (scope) => command({ ...scope, plan }));
}

/** What a suggested command needs in order to mean the run of `planPath`. */
export function runFlagFor({ store, repository }: CommandContext, planPath: string): string {
  const hasOthers = store.runsOf(repository.gitDir).some((run) => run.planPath !== planPath);
  return hasOthers ? ` --run ${quote(planPath)}` : "";
}
