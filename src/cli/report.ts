import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { reportOn } from "../actions/report.ts";
import { type CommandContext, planPathOf } from "../context/command-context.ts";
import { messageOf, UserError } from "../errors.ts";
import { printable } from "../text/printable.ts";
import { inRunsRepository } from "./context.ts";

const STDOUT = "-";

const FORMATS = {
  html: async () => (await import("../views/report/html/page.tsx")).htmlReport,
  markdown: async () => (await import("../views/report/markdown/run.ts")).markdownReport,
  junit: async () => (await import("../views/report/junit.ts")).junitReport,
};
type ReportFormat = keyof typeof FORMATS;

export function reportCommand(
  named: string | undefined,
  { run, ...files }: { run?: string } & Partial<Record<ReportFormat, string>>,
): Promise<number> {
  if (named !== undefined && run !== undefined && named !== run)
    throw new UserError(`Both ${named} and --run ${run} name a run; keep one of them.`);
  return inRunsRepository(named ?? run, async (context) => {
    const asked = Object.entries(files) as [ReportFormat, string][];
    validateTargets(context, asked);
    const report = reportOn(context);
    for (const [format, file] of asked.length > 0 ? asked : [["markdown", STDOUT] as const])
      writeReport(file, (await FORMATS[format]())(report));
    return 0;
  });
}

function validateTargets(
  { store, repository }: CommandContext,
  asked: [ReportFormat, string][],
): void {
  const plans = new Set(
    store
      .runsOf(repository.gitDir)
      .map(({ planPath }) => planPathOf(repository, path.resolve(repository.root, planPath))),
  );
  const taken = new Map<string, ReportFormat>();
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

function writeReport(file: string, text: string): void {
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
