// Builds the parts that do a run's work, and makes sure of them before any agent starts.

import { LocalAttemptRunner } from "../agents/local-runner.ts";
import { CONFIG_FILE } from "../config/settings.ts";
import { planPathOf } from "../context/command-context.ts";
import { userCommitter } from "../git/commits.ts";
import { describeCheck, type Plan } from "../plan/plan.ts";
import { asChecks } from "../rules/checks.ts";
import { Schedule } from "../rules/schedule.ts";
import { describeFailure } from "../verify/checks.ts";
import { Guards } from "../verify/guards/guards.ts";
import { MergeQueue } from "../verify/merge-queue.ts";
import { Suite } from "../verify/suite.ts";
import { Verifier } from "../verify/verifier.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Context } from "./context.ts";
import { siblingsOf } from "./siblings.ts";

type Equipment = Pick<Context, "runner" | "checks" | "guards" | "commands" | "queue" | "documents">;

export async function equip(
  parts: Omit<Context, keyof Equipment>,
  workshop: Workspace,
  signal: AbortSignal,
): Promise<Equipment> {
  const { lease, repository, settings, roster } = parts;
  const { base, tip, options: terms, owedTests } = lease.state;
  const planPath = planPathOf(repository, parts.planSource.file);
  const { checks } = workshop;
  const planChecks = asChecks(terms?.checks ?? []);

  // The first agents' checkouts overlap the trial of set-up and the first run of the suite.
  const firstAgents = settings.temporal
    ? 0
    : Math.min(settings.jobs, new Schedule(lease.state).unblocked.size);
  for (let stocked = 0; stocked < firstAgents; stocked++) workshop.agentPool.addSpare(tip);
  const [commit] = await Promise.all([userCommitter(repository), workshop.trySetup(tip, signal)]);

  const commandsOf = new WeakMap<Plan, string[]>();
  const commands = () => {
    const { plan } = lease.state;
    const known = commandsOf.get(plan);
    if (known) return known;
    const own = plan.steps.flatMap((step) =>
      step.checks.filter(({ kind }) => kind === "command").map(describeCheck),
    );
    const all = [...new Set([...(terms?.checks ?? []), ...(terms?.finalChecks ?? []), ...own])];
    commandsOf.set(plan, all);
    return all;
  };

  const suite = new Suite(repository, checks);
  const over = new AbortController(); // If the experiment stops the run, no check is to be waited for.
  const either = AbortSignal.any([signal, over.signal]);
  const [failures, doubts] = await Promise.all([
    suite.survey(tip, planChecks, owedTests, either),
    workshop.experiment(tip, terms?.checks ?? [], commands(), either),
  ]).finally(() => over.abort());
  for (const doubt of doubts ?? []) lease.warn(doubt);
  for (const failure of failures) {
    lease.warn(
      `${describeFailure(failure)} before any agent started. It counts against no step until it has passed, and must pass in the end.`,
    );
  }

  const guards = new Guards({ repository, base, ...settings.guards });
  const { setup = null, testEdits } = settings;
  const rulebooks = [planPath, CONFIG_FILE];
  const verifier = new Verifier({
    repository,
    checks,
    guards,
    suite,
    commit,
    planChecks,
    commands,
    rulebooks,
    setup,
    testEdits,
  });

  return {
    checks,
    guards,
    documents: await siblingsOf(repository, planPath, tip),
    commands,
    queue: new MergeQueue(verifier, () => lease.state.tip, settings.verifyJobs),
    runner: new LocalAttemptRunner({
      repository,
      pool: workshop.agentPool,
      launch: workshop.launch,
      env: workshop.env,
      agentNamed: (name) => roster.named(name),
      limitsFor: (agent) => roster.limitsFor(agent),
      onWork: (tree, on) => on === lease.state.tip && workshop.checkPool.prepareFor(tree),
    }),
  };
}
