// Parts of the commands that proctor suggests a person should type next.
import type { RunState } from "../rules/state.ts";
import { quote } from "../text/shell.ts";
import type { CommandContext } from "./command-context.ts";

/** The command that resumes a run, and the folder in which to type it. */
export interface Resumption {
  root: string;
  command: string;
}

export function resumptionOf({ options, root }: RunState): Resumption | undefined {
  return options ? { root, command: options.command } : undefined;
}

/** The shell command that resumes a run from the current folder, with a `cd` if it needs one. */
export function carryOnCommand(resumption: Resumption | undefined): string | undefined {
  if (!resumption) return undefined;
  const { root, command } = resumption;
  return process.cwd() === root ? command : `(cd ${quote(root)} && ${command})`;
}

/** ` --run PLAN` if the repository has runs of other plans too, and otherwise an empty string. */
export function runFlagFor({ store, repository }: CommandContext, planPath: string): string {
  const hasOthers = store.runsOf(repository.gitDir).some((run) => run.planPath !== planPath);
  return hasOthers ? ` --run ${quote(planPath)}` : "";
}
