import type { Command } from "commander";
import { announceStart } from "../actions/run/background.ts";
import { type Flags, loadSettings } from "../config/settings.ts";
import { planPathOf } from "../context/command-context.ts";
import { runReport } from "../queries/report.ts";
import { statusOf } from "../queries/status.ts";
import type { RunStatus } from "../rules/status.ts";
import { runPlan } from "../supervisor/run.ts";
import { Progress } from "../views/progress.ts";
import { resumeCommand } from "./advice.ts";
import { detach } from "./detach.ts";
import { addToJobSummary } from "./github-actions.ts";
import { interruptible } from "./interrupt.ts";
import { inScope, runFlagFor } from "./scope.ts";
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
  { background, ...flags }: Flags,
  run: Command,
): Promise<number> {
  return inScope(undefined, async (scope) => {
    const given = loadSettings(scope.repository.root, flags);
    if (given.detach && !background) return detach(scope, given.json ?? false);
    const out = given.json ? process.stderr : process.stdout;
    const settings = {
      ...given,
      wait: given.wait ?? Boolean(background || (process.stdin.isTTY && out.isTTY)),
    };
    const planPath = planPathOf(scope.repository, planFile);
    const command = resumeCommand(run, planFile, planPath);

    const publisher = given.pr
      ? await (await import("./pull-request/publisher.ts")).publisherFor(
          scope.repository,
          settings.base,
          out,
        )
      : null;

    const progress = new Progress(out, runFlagFor(scope, planPath));
    const journal = await interruptible((signal) =>
      runPlan({
        ...scope,
        planFile,
        settings,
        env: publisher?.agentsEnv ?? process.env,
        command,
        signal,
        onEvent: (event, { state }) => {
          if (event.type === "run.started") publisher?.vet(state);
          if (background && event.type === "run.started") announceStart(state.id);
          progress.show(event, state);
        },
      }),
    ).finally(() => progress.close());

    const status = statusOf(scope, journal);
    out.write("\n");
    await printSummary(scope, journal, out, false);
    const report = () =>
      runReport(journal.state, status, runFlagFor(scope, status.plan), process.env);
    await addToJobSummary(async (room) =>
      (await import("../views/report/markdown/run.ts")).markdownReport(report(), room),
    );
    const published = await publisher?.publish(status, report());
    if (given.json) console.log(JSON.stringify({ ...status, pullRequest: published?.url }));
    return EXIT_CODES[status.state] || (published?.failed ? EXIT_CODES.failed : 0);
  });
}
