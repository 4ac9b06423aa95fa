// `proctor run --detach`: the same command again, in the background.
import { startInBackground } from "../actions/run/background.ts";
import type { CommandContext } from "../context/command-context.ts";
import { runFlagFor } from "./scope.ts";

export async function detach(scope: CommandContext, json: boolean): Promise<number> {
  const { journal, pid, log } = await startInBackground(
    scope.store,
    process.cwd(),
    process.argv.slice(3),
  );
  const flag = runFlagFor(scope, journal.state.planPath);
  const text = `${journal.state.planPath} is running in the background, as process ${pid}.\nIts progress goes to ${log}\n\n  proctor status${flag}\n  proctor cancel${flag}`;
  if (json) console.log(JSON.stringify(journal.status()));
  (json ? console.error : console.log)(text);
  return 0;
}
