import { auditCommits, readCommits } from "../actions/audit.ts";
import { type Flags, loadSettings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { resolveCommit } from "../git/repository.ts";
import { asChecks } from "../rules/checks.ts";
import { Secrets } from "../text/secrets.ts";
import { auditLine, auditPreamble, auditVerdict } from "../views/audit.ts";
import { paintFor } from "../views/style.ts";
import { addToJobSummary } from "./github-actions.ts";
import { interruptible } from "./interrupt.ts";
import { inScope } from "./scope.ts";

interface Options extends Flags {
  run?: string;
  base?: string;
  check?: string[];
}

export function auditCommand(
  branch: string | undefined,
  { run, base, check = [], json, ...flags }: Options,
): Promise<number> {
  return inScope(run, async (scope) => {
    const settings = loadSettings(scope.repository.root, flags);
    const commits = await readCommits(scope.repository, await rangeOf(scope, branch, base));
    const more = asChecks(check.filter((command) => command.trim()));
    const out = json ? process.stderr : process.stdout;
    const paint = paintFor(out);
    const setup = flags.setup === undefined ? undefined : settings.setup;
    out.write(auditPreamble(commits, { more, setup, sandboxed: settings.sandbox }));

    const findings = await interruptible((signal) =>
      auditCommits(
        { ...scope, settings, env: process.env, commits, more, setup, signal },
        (finding) => out.write(auditLine(finding, paint)),
      ),
    );
    out.write(auditVerdict(findings, paint));
    await addToJobSummary(async (room) =>
      (await import("../views/report/markdown/audit.ts")).markdownAudit(
        new Secrets(process.env).mask(findings),
        room,
      ),
    );
    const passed = findings.every(({ fault }) => fault === null);
    if (json)
      console.log(
        JSON.stringify({
          passed,
          commits: findings.map(({ id, receipt, fault, results }) => ({
            commit: id,
            step: receipt?.step ?? null,
            fault,
            results,
          })),
        }),
      );
    return passed ? 0 : 1;
  });
}

/** What is not given comes from the run that made the branch. A clone that knows no run audits what is checked out. */
async function rangeOf(
  scope: CommandContext,
  branch?: string,
  base?: string,
): Promise<{ base: string; tip: string }> {
  const { store, repository, plan } = scope;
  const runs = store.runsOf(repository.gitDir);
  const named = runs.find((run) => run.branch === branch);
  const wantsLatest = branch === undefined && (plan !== undefined || runs.length > 0);
  const state = wantsLatest ? latestRun(scope).state : named && store.journal(named).state;
  // A fresh clone has most branches only as origin's.
  const find = async (name: string) =>
    (await resolveCommit(repository, name)) ??
    resolveCommit(repository, `refs/remotes/origin/${name}`);

  const name = branch ?? state?.branch ?? "HEAD";
  const tip = await find(name);
  if (!tip) throw new UserError(`There is no branch "${name}" here; fetch it, or name another.`);
  const from = base ?? state?.base;
  if (!from)
    throw new UserError(
      `No run here made ${name}, so say where it starts with --base, such as --base origin/main.`,
    );
  const start = await find(from);
  if (!start)
    throw new UserError(
      `The base "${from}" is not a commit in this repository; fetch it, or name another.`,
    );
  return { base: start, tip };
}
