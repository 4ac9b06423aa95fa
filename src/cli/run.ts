import type { Command } from "commander";
import { reportOn } from "../actions/report.ts";
import { announceStart, startInBackground } from "../actions/run/background.ts";
import { readingsInDoubt } from "../actions/run/readings.ts";
import { run } from "../actions/run/run.ts";
import { type Flags, loadSettings } from "../config/settings.ts";
import { type CommandContext, planPathOf } from "../context/command-context.ts";
import { runFlagFor } from "../context/suggested-commands.ts";
import type { RunStatus } from "../rules/status.ts";
import { printable } from "../text/printable.ts";
import { Progress } from "../views/progress.ts";
import { resumeCommand } from "./advice.ts";
import { confirmReading } from "./confirm-reading.ts";
import { inRepository, refuseInOpenedWorktree } from "./context.ts";
import { addToJobSummary } from "./github-actions.ts";
import { interruptible } from "./interrupt.ts";
import { printSummary } from "./status.ts";

const EXIT_CODES: Record<RunStatus["state"], number> = {
  completed: 0,
  failed: 1,
  "input-required": 3,
  canceled: 130,
  interrupted: 130,
  running: 130,
};

export function runCommand(
  planFile: string,
  { background, only, until, ...flags }: Flags & { only?: string; until?: string },
  definition: Command,
): Promise<number> {
  refuseInOpenedWorktree();
  return inRepository(undefined, async (context) => {
    const given = loadSettings(context.repository.root, flags);
    const out = given.json ? process.stderr : process.stdout;
    const canAsk = process.stdin.isTTY && out.isTTY && !background && given.wait !== false;
    const readings = canAsk ? readingsInDoubt(context, planFile, given) : [];
    const chosen = readings.length > 0 ? await confirmReading(planFile, readings, out) : undefined;
    if (given.detach && !background)
      return detach(context, given.json ?? false, chosen ? ["--dialect", chosen] : []);
    const settings = {
      ...given,
      dialect: chosen ?? given.dialect,
      wait: given.wait ?? Boolean(background || (process.stdin.isTTY && out.isTTY)),
    };
    const planPath = planPathOf(context.repository, planFile);
    const command = resumeCommand(definition, planFile, planPath);

    const pullRequest = given.pr
      ? {
          ...(await import("../views/report/markdown/pull-request.ts")),
          onWarning: (text: string) => out.write(`! ${printable(text)}\n`),
        }
      : undefined;

    const progress = new Progress(out, runFlagFor(context, planPath));
    const { status, publication } = await interruptible((signal) =>
      run({
        ...context,
        planFile,
        settings,
        only,
        until,
        env: process.env,
        command,
        signal,
        pullRequest,
        onEvent(event, { state }) {
          if (background && event.type === "run.started") announceStart(state.id);
          progress.show(event, state);
        },
        async onEnded(journal) {
          progress.close();
          out.write("\n");
          await printSummary(context, journal, out, false);
          await addToJobSummary(async (maxBytes) => {
            const { markdownReport } = await import("../views/report/markdown/run.ts");
            return markdownReport(reportOn(context, journal), maxBytes);
          });
        },
      }),
    ).finally(() => progress.close());

    if (publication)
      (publication.failed ? process.stderr : out).write(`\n${printable(publication.says)}\n`);
    if (given.json) console.log(JSON.stringify({ ...status, pullRequest: publication?.url }));
    return EXIT_CODES[status.state] || (publication?.failed ? EXIT_CODES.failed : 0);
  });
}

/** `--detach`: starts the same command again, in the background. */
async function detach(
  context: CommandContext,
  json: boolean,
  moreFlags: string[],
): Promise<number> {
  const { journal, pid, log } = await startInBackground(context.store, process.cwd(), [
    ...moreFlags,
    ...process.argv.slice(3),
  ]);
  const flag = runFlagFor(context, journal.state.planPath);
  const text = `${journal.state.planPath} is running in the background, as process ${pid}.\nIts progress goes to ${log}\n\n  proctor status${flag}\n  proctor cancel${flag}`;
  if (json) console.log(JSON.stringify(journal.status()));
  (json ? console.error : console.log)(text);
  return 0;
}
