import { constants } from "node:os";
import { RunService } from "../actions/run-service.ts";
import { latestRun } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { Store } from "../store/store.ts";
import { App } from "../views/watch/app.ts";
import { inRunsRepository } from "./context.ts";
import { dealServiceFor } from "./deal/watch.ts";

const SIGNAL_EXIT_CODE_BASE = 128;

export async function watchCommand(options: {
  run?: string;
  deals?: boolean;
  as?: string;
}): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb")
    throw new UserError(
      "`proctor watch` needs a terminal. Without one, use `proctor status --json`, `proctor log STEP` or `proctor deal status`; or `proctor serve`, for a browser.",
    );
  const run = await runToOpen(options.run);
  const store = new Store(process.env);
  try {
    const app = new App(new RunService(store), dealServiceFor(store));
    const deals = options.deals || options.as !== undefined ? { principal: options.as } : undefined;
    const signal = await app.run({ run, deals });
    return signal ? SIGNAL_EXIT_CODE_BASE + constants.signals[signal] : 0;
  } finally {
    store.close();
  }
}

/**
 * The run that was named, or else this repository's latest, if this is a repository and it has one.
 */
async function runToOpen(plan: string | undefined): Promise<string | undefined> {
  try {
    return await inRunsRepository(plan, (context) => latestRun(context).state.id);
  } catch (error) {
    if (plan !== undefined || !(error instanceof UserError)) throw error;
    return undefined;
  }
}
