// Completes a failed step that a person has finished by committing on the run's branch.
import { reportOf } from "../../agents/report.ts";
import { isAncestor } from "../../git/repository.ts";
import type { Step } from "../../plan/plan.ts";
import type { Work } from "../../rules/facts.ts";
import { recordOf } from "../../rules/state.ts";
import { ownChecks, stepsACommitMayFinish, unverifiedWork } from "../../rules/takeover.ts";
import type { ActiveRun } from "../active-run.ts";
import { runAttempt } from "../step/attempt.ts";

/**
 * Makes the commits that people added since the last landing the candidate of each failed step
 * whose checks they turn green. This comes before any agent starts, while they are still the tip.
 */
export async function verifyOwnCommits(run: ActiveRun, signal: AbortSignal): Promise<void> {
  const { lease, repository } = run;
  const { suite, planChecks } = run.verifier.tools;
  const work = unverifiedWork(lease.state);
  const steps = work ? stepsACommitMayFinish(lease.state) : [];
  if (!work || steps.length === 0 || !(await isAncestor(repository, work.base, work.commit)))
    return;
  const before = await repository.objects.commit(work.base);
  const after = await repository.objects.commit(work.commit);
  const report = reportOf({ commit_message: after.message });
  const trySuiteOn = (commit: string) =>
    suite.findInitialFailures(commit, planChecks, lease.state.owedTests, signal);

  for (const step of before.tree === after.tree ? [] : steps) {
    if (!(await turnsGreen(run, step, work, signal))) continue;
    // Once the commits have landed for one step, any other that they finish needs no change.
    const isOnTip = lease.state.tip === work.commit;
    // A plan-wide check that these commits break must not pass for one that was already failing.
    if (isOnTip) await trySuiteOn(work.base);
    const isStored = lease.write((state) =>
      stepsACommitMayFinish(state).includes(step)
        ? [
            {
              type: "step.submitted",
              step: step.id,
              attempt: recordOf(state, step.id).attempts.length + 1,
              ...(isOnTip ? { base: work.base, work } : { base: state.tip, work: null }),
              report,
              onBranch: true,
            },
          ]
        : [],
    );
    const { open } = recordOf(lease.state, step.id);
    if (isStored && open) await runAttempt(run, open, signal, () => {});
    await trySuiteOn(lease.state.tip);
  }
  if (lease.state.tip === work.commit)
    lease.warn(
      `Building on commits that somebody added to ${lease.state.branch}; proctor did not verify them as any step's work.`,
    );
}

async function turnsGreen(
  { lease, verifier }: ActiveRun,
  step: Step,
  { base, commit }: Work,
  signal: AbortSignal,
): Promise<boolean> {
  const { checks } = verifier.tools;
  const own = ownChecks(lease.state, step);
  const passOn = async (at: string) => {
    const outcomes = await Promise.all(own.map((one) => checks.expectFailure(at, one, signal)));
    return outcomes.every(({ passed }) => passed);
  };
  return (await passOn(commit)) && !(await passOn(base));
}
