// Builds the parts that do a run's work, and tries set-up and the checks before any agent starts.

import { readdirSync } from "node:fs";
import path from "node:path";
import { LocalAttemptRunner } from "../../agents/local-runner.ts";
import { commitConventions } from "../../agents/prompt-conventions.ts";
import { planPathOf } from "../../context/command-context.ts";
import { UserError } from "../../errors.ts";
import { userCommitter } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import type { Plan } from "../../plan/plan.ts";
import { Availability } from "../../rules/availability.ts";
import { asChecks, hiddenChecksIn } from "../../rules/checks.ts";
import { Schedule } from "../../rules/schedule.ts";
import { clipOutput } from "../../text/check-output.ts";
import { short } from "../../text/clip.ts";
import { describeFailure } from "../../verify/checks.ts";
import { HookFiles } from "../../verify/hooks/files.ts";
import { findHooks, hooksAreOff, NO_HOOKS } from "../../verify/hooks/find.ts";
import { HookRunner } from "../../verify/hooks/runner.ts";
import { MergeQueue } from "../../verify/merge-queue.ts";
import type { VerifyTools } from "../../verify/tools.ts";
import { Verifier } from "../../verify/verifier.ts";
import { createVerifyTools } from "../../workspace/verify-tools.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { ActiveRun, LeasedRun } from "../active-run.ts";
import type { Lease } from "../lease.ts";

/** What planning tools write beside a plan, and what its steps refer to. */
const DOCUMENT =
  /^((spec|design|requirements|bugfix|proposal|plan|research|data-model|quickstart|prd)\.md|contracts|specs)$/i;

const MAX_SHOWN_OUTPUT = 4000;

export async function prepareRun(
  run: LeasedRun,
  { branch, stagedRefs }: Pick<ActiveRun, "branch" | "stagedRefs">,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<ActiveRun> {
  const { lease, repository, settings, agents, policy } = run;
  const { base, tip, options } = lease.state;
  const planPath = planPathOf(repository, run.planFile.path);

  const hooks = await prepareHooks(run, workspace);

  const ready = new Schedule(lease.state, run.scope).unblocked.size;
  const firstAgents =
    settings.temporal || lease.state.verifyOnly ? 0 : Math.min(settings.jobs, ready);
  const needs = { agents: firstAgents, hasSuite: (options?.checks ?? []).length > 0 };
  const [commit] = await Promise.all([
    userCommitter(repository),
    workspace.prepareWorktrees(tip, needs, signal),
  ]);

  const tools = createVerifyTools({
    repository,
    workspace,
    settings,
    base,
    planPath,
    commit: stagedRefs.keeping(commit),
    planChecks: asChecks(options?.checks ?? []),
    commands: commandsOf(lease),
  });
  tools.maskFromNowOn = (values) => lease.secrets.add(values);
  lease.secrets.add((await tools.knownSecrets).values.map(({ value }) => value));
  await tryChecks(run, workspace, tools, signal);

  const verifier = new Verifier(tools);
  return {
    ...run,
    branch,
    stagedRefs,
    documents: await documentsBeside(repository, planPath, tip),
    conventions: lease.secrets.mask(
      await commitConventions(repository, base, settings.commitMessage),
    ),
    availability: new Availability(settings, policy),
    hooks,
    verifier,
    missingFiles: workspace.missingFiles,
    queue: new MergeQueue(verifier, () => lease.state.tip, settings.verifyJobs),
    runner: new LocalAttemptRunner({
      repository,
      pool: workspace.agentPool,
      launch: workspace.launch,
      userCheckout: workspace.userCheckout,
      env: workspace.env,
      agentNamed: (name) => agents.named(name),
      limitsFor: (agent) => agents.limitsFor(agent),
      onWork: (tree, on) => on === lease.state.tip && workspace.checkPool.prepareFor(tree),
    }),
  };
}

/** Reads the hooks before any agent starts, so that no agent can have edited them. */
async function prepareHooks(
  { lease, repository, settings }: LeasedRun,
  { checkPool: pool, launch, env }: Workspace,
): Promise<HookRunner | null> {
  const hooks = findHooks(repository);
  if (hooks.length > 0 && !settings.hooks) lease.note(hooksAreOff(hooks));
  if (hooks.length === 0 && settings.hooks) lease.warn(NO_HOOKS);
  if (hooks.length === 0 || !settings.hooks) return null;
  const files = await HookFiles.read(repository, hooks);
  const timeoutMs = settings.checkTimeout;
  return new HookRunner({ repository, hooks, files, pool, launch, env, timeoutMs });
}

/**
 * Finds which plan-wide checks fail already. Throws if a check reads the user's checkout, or if one
 * fails under `--require-green`.
 */
async function tryChecks(
  { lease, settings }: LeasedRun,
  workspace: Workspace,
  { suite, planChecks, commands }: VerifyTools,
  signal: AbortSignal,
): Promise<void> {
  const { tip, options, owedTests } = lease.state;
  // The experiment quotes the commands that it tries, and runs them as ordinary checks.
  const hidden = new Set(hiddenChecksIn(lease.state.plan).map(({ command }) => command));
  const visible = commands().filter((command) => !hidden.has(command));
  const done = new AbortController(); // If either of the two throws, the other is not waited for.
  const either = AbortSignal.any([signal, done.signal]);
  const [failures, warnings] = await Promise.all([
    suite.findInitialFailures(tip, planChecks, owedTests, either),
    workspace.testIsolation(tip, options?.checks ?? [], visible, either),
  ]).finally(() => done.abort());
  for (const warning of warnings ?? []) lease.warn(warning);
  const advice = (await workspace.missingFiles?.explain(failures, signal)) ?? [];
  if (settings.requireGreen && failures.length > 0) {
    const outputs = failures.map((failure) =>
      `${describeFailure(failure)} on ${short(tip)}.\n${clipOutput(failure.output, MAX_SHOWN_OUTPUT)}`.trim(),
    );
    const next = "No agent was started. Make it pass, or run with --no-require-green.";
    throw new UserError([...outputs, ...advice, next].join("\n"));
  }
  for (const failure of failures) {
    lease.warn(
      `${describeFailure(failure)} before any agent started. ` +
        "It counts against no step until it has passed, and must pass in the end.",
    );
  }
  for (const warning of advice) lease.warn(warning);
}

/** Lists every command that the run may run as a check. The list is cached for each plan edit. */
function commandsOf(lease: Lease): () => string[] {
  const cache = new WeakMap<Plan, string[]>();
  return () => {
    const { plan, options, records } = lease.state;
    const commands = cache.get(plan) ?? [
      ...new Set([
        ...(options?.checks ?? []),
        ...(options?.finalChecks ?? []),
        ...plan.steps
          .flatMap(({ checks }) => checks)
          .flatMap((check) => (check.kind === "command" ? check.command : [])),
      ]),
    ];
    cache.set(plan, commands);
    const reviewers = [...records.values()].flatMap(({ reviewerChecks }) => reviewerChecks);
    return reviewers.length > 0 ? [...commands, ...reviewers] : commands;
  };
}

/** A committed document is given by its path in a worktree, and any other by its full path. */
async function documentsBeside(
  { root, objects }: Repository,
  planPath: string,
  commit: string,
): Promise<string[]> {
  const folder = path.dirname(planPath);
  const names = readdirSync(path.resolve(root, folder)).filter(
    (name) => DOCUMENT.test(name) && name !== path.basename(planPath),
  );
  return Promise.all(
    names.sort().map(async (name) => {
      const file = path.join(folder, name);
      const isCommitted = !path.isAbsolute(file) && (await objects.info(`${commit}:${file}`));
      return isCommitted ? file : path.resolve(root, file);
    }),
  );
}
