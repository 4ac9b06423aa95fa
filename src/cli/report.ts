import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type CommandContext, planPathOf } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { messageOf, UserError } from "../errors.ts";
import { runReport } from "../queries/report.ts";
import { statusOf } from "../queries/status.ts";
import type { Journal } from "../store/journal.ts";
import { printable } from "../text/printable.ts";
import { inScope, runFlagFor } from "./scope.ts";

const STDOUT = "-";

const FORMATS = {
  html: async () => (await import("../views/report/html/page.tsx")).htmlReport,
  markdown: async () => (await import("../views/report/markdown/run.ts")).markdownReport,
  junit: async () => (await import("../views/report/junit.ts")).junitReport,
};
type Format = keyof typeof FORMATS;

export function reportCommand(
  named: string | undefined,
  { run, ...files }: { run?: string } & Partial<Record<Format, string>>,
): Promise<number> {
  if (named !== undefined && run !== undefined && named !== run)
    throw new UserError(`Both ${named} and --run ${run} name a run; keep one of them.`);
  return inScope(named ?? run, async (scope) => {
    const asked = Object.entries(files) as [Format, string][];
    vetTargets(scope, asked);
    const journal = chosenRun(scope);
    const status = statusOf(scope, journal);
    const report = runReport(journal.state, status, runFlagFor(scope, status.plan), process.env);
    for (const [format, file] of asked.length > 0 ? asked : [["markdown", STDOUT] as const])
      deliver(file, (await FORMATS[format]())(report));
    return 0;
  });
}

/** An id also finds a run that `--fresh` has replaced. */
function chosenRun(scope: CommandContext): Journal {
  const byId = scope.plan === undefined ? undefined : scope.store.run(scope.plan);
  return byId ? scope.store.journal(byId) : latestRun(scope);
}

function vetTargets({ store, repository }: CommandContext, asked: [Format, string][]): void {
  const plans = new Set(
    store
      .runsOf(repository.gitDir)
      .map(({ planPath }) => planPathOf(repository, path.resolve(repository.root, planPath))),
  );
  const taken = new Map<string, Format>();
  for (const [format, file] of asked) {
    if (!file || file.startsWith("--"))
      throw new UserError(`--${format} needs a file to write, or - for standard output.`);
    const target = planPathOf(repository, file);
    if (plans.has(target))
      throw new UserError(
        `${file} is a plan, which --${format} would overwrite; try \`proctor report ${file} --${format} FILE\`.`,
      );
    if (taken.has(target))
      throw new UserError(
        `--${taken.get(target)} and --${format} both write to ${file}; give each its own file.`,
      );
    taken.set(target, format);
  }
}

function deliver(file: string, text: string): void {
  if (file === STDOUT) {
    process.stdout.write(text);
    return;
  }
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new UserError(`Could not write ${file} (${messageOf(error)}); name another file.`, {
      cause: error,
    });
  }
  console.error(printable(`Wrote ${file}`));
}
