// Resumes a stopped run in the background, as it was last started, for a front end that stays up.
import { existsSync } from "node:fs";
import { environmentFor } from "../../config/credential-names.ts";
import { flagsOfCommand, wordsOf } from "../../config/remembered.ts";
import { CONFIG_FILE, loadSettings } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import { UserError } from "../../errors.ts";
import { type ReachedCap, reachedCaps } from "../../rules/availability.ts";
import type { StoredRunOptions } from "../../rules/facts.ts";
import type { RunState } from "../../rules/state.ts";
import { requireVersion, runVersion } from "../../rules/version.ts";
import { REPLACED } from "../../rules/wording.ts";
import type { Journal } from "../../store/journal.ts";
import type { Store } from "../../store/store.ts";
import { quote } from "../../text/shell.ts";
import { COMMAND } from "../../workspace/run-agents.ts";
import { startInBackground } from "./background.ts";

/** New values for some of a run's caps, as a person typed them. */
type NewCaps = Partial<Record<ReachedCap["key"], string>>;

/** The caps that would keep any agent from starting, were the run resumed as it is. */
export function capsInTheWay({ root, options, spend }: RunState): ReachedCap[] {
  try {
    return reachedCaps(loadSettings(root, flagsOfCommand(options?.command ?? "")), spend);
  } catch (error) {
    // Resuming reports what is wrong with the settings.
    if (error instanceof UserError) return [];
    throw error;
  }
}

/** Returns what to tell the person, once the run is under way. */
export async function resumeRun(
  store: Store,
  journal: Journal,
  { version, caps = {} }: { version?: string; caps?: NewCaps } = {},
): Promise<string> {
  requirePerson(store, journal);
  const { id, root, planPath, options } = journal.state;
  if (store.isReplaced(journal.state)) throw new UserError(REPLACED);
  requireVersion("the run", version, runVersion(journal.state));
  if (!existsSync(root)) throw new UserError(`The checkout ${root} is no longer there.`);
  if (!options?.command)
    throw new UserError("The run's command was not kept; resume it with `proctor run`.");

  const [, , ...words] = wordsOf(options.command);
  const args = [...flagsToKeepAgent(root, options), ...withCaps(journal.state, words, caps)];
  const { env } = environmentFor(options, process.env);
  const started = await startInBackground(store, root, args, "run", env);
  return started.journal.state.id === id
    ? "The run has been resumed."
    : `The plan or its branch has changed so much that a new run of ${planPath} has started.`;
}

/** A command's `words`, with `caps` in place of the flags of the same names. */
function withCaps({ root, spend }: RunState, words: string[], caps: NewCaps): string[] {
  const flags = Object.entries(caps).map(([key, value]) => `--${key}=${value}`);
  const settings = loadSettings(root, flagsOfCommand(flags.map(quote).join(" ")));
  const low = reachedCaps(settings, spend).find(({ key }) => key in caps);
  if (low)
    throw new UserError(`The run has already spent ${low.spent}, so give a higher ${low.key}.`);
  const isReplaced = (word: string, before?: string) =>
    Object.keys(caps).some((key) => [word.split("=")[0], before].includes(`--${key}`));
  return [...flags, ...words.filter((word, index) => !isReplaced(word, words[index - 1]))];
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
