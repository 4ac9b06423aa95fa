// Resumes a stopped run in the background, as it was last started, for a front end that stays up.
import { existsSync } from "node:fs";
import { environmentFor } from "../../config/credential-names.ts";
import { flagsOfCommand, wordsOf } from "../../config/remembered.ts";
import { CONFIG_FILE, loadSettings } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import { UserError } from "../../errors.ts";
import type { StoredRunOptions } from "../../rules/facts.ts";
import { requireVersion, runVersion } from "../../rules/version.ts";
import { REPLACED } from "../../rules/wording.ts";
import type { Journal } from "../../store/journal.ts";
import type { Store } from "../../store/store.ts";
import { COMMAND } from "../../workspace/run-agents.ts";
import { startInBackground } from "./background.ts";

/** Returns what to tell the person, once the run is under way. */
export async function resumeRun(store: Store, journal: Journal, version?: string): Promise<string> {
  requirePerson(store, journal);
  const { id, root, planPath, options } = journal.state;
  if (store.isReplaced(journal.state)) throw new UserError(REPLACED);
  requireVersion("the run", version, runVersion(journal.state));
  if (!existsSync(root)) throw new UserError(`The checkout ${root} is no longer there.`);
  if (!options?.command)
    throw new UserError("The run's command was not kept; resume it with `proctor run`.");

  const [, , ...words] = wordsOf(options.command);
  const args = [...flagsToKeepAgent(root, options), ...words];
  const { env } = environmentFor(options, process.env);
  const started = await startInBackground(store, root, args, "run", env);
  return started.journal.state.id === id
    ? "The run has been resumed."
    : `The plan or its branch has changed so much that a new run of ${planPath} has started.`;
}

/** Without a flag, another PATH or an edited proctor.toml could choose another agent. */
function flagsToKeepAgent(root: string, { command, agent }: StoredRunOptions): string[] {
  const settings = loadSettings(root, flagsOfCommand(command));
  if (settings.fresh)
    throw new UserError(
      `${CONFIG_FILE} sets fresh, so the run would start over; remove that first.`,
    );
  if (settings.temporal || agent === (settings.agentCmd ? COMMAND : settings.agent)) return [];
  if (agent !== COMMAND) return [`--agent=${agent}`];
  throw new UserError(
    "The command that was this run's agent is no longer known; resume it with `proctor run --agent-cmd`.",
  );
}
