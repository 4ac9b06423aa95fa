// What `open` and `submit` both need to know of a run.
import { flagsOfCommand, withRemembered } from "../../config/remembered.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { type CommandContext, withCheckout } from "../../context/command-context.ts";
import { UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import type { RunState } from "../../rules/state.ts";
import type { Journal } from "../../store/journal.ts";

/** The settings of the run's last start, so that a person's work is treated as its agents' was. */
export function lastSettings({ root, options }: RunState): Settings {
  const given = loadSettings(root, flagsOfCommand(options?.command ?? ""));
  const { settings } = withRemembered(given, options);
  return { ...settings, setup: settings.setup ?? options?.setup ?? undefined, fresh: false };
}

/** Calls `work` in the checkout that the run was started from, which has its plan and its files. */
export function inCheckoutOf<T>(
  context: CommandContext,
  { state }: Journal,
  work: (context: CommandContext) => Promise<T>,
): Promise<T> {
  if (context.repository.root === state.root) return work(context);
  return withCheckout(state.root, (repository) => work({ ...context, repository }));
}

/** The commit that the next candidate goes on. A stopped run has yet to see a person's commits. */
export function currentTip({ repository }: CommandContext, journal: Journal): string {
  const { branch, tip } = journal.state;
  const actual = journal.isLive() ? tip : new Branch(repository, branch).read();
  if (actual) return actual;
  throw new UserError(`The run's branch ${branch} has been deleted; run the plan again first.`);
}
