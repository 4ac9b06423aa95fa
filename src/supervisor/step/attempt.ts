// The life of one attempt at a step, from top to bottom: work, judge, verify, land.

import { hasWorkToRecover } from "../../agents/collect.ts";
import { ignoring } from "../../debug.ts";
import { MachineFault } from "../../errors.ts";
import type { GcWatch } from "../../git/gc.ts";
import { mayPass, retryingGit } from "../../git/retry.ts";
import type { Step } from "../../plan/plan.ts";
import type { Refusal } from "../../rules/facts.ts";
import { afterRefusal } from "../../rules/retry.ts";
import { type Attempt, openAttempt, recordOf } from "../../rules/state.ts";
import type { Candidate } from "../../verify/candidate.ts";
import { type ActiveRun, requireRoom } from "../active-run.ts";
import { attemptKey } from "../lease.ts";
import { candidateOf } from "./candidate.ts";
import { throughHooks } from "./hooks.ts";
import { land } from "./land.ts";
import { maskOutputAgain } from "./transcript.ts";
import { runAgent } from "./work.ts";

/**
 * Takes an open attempt on from wherever it stands. `signal` aborts when something closes the
 * attempt, such as a person's correction. `releaseSlot` lets another step's agent start.
 */
export function runAttempt(
  run: ActiveRun,
  started: Attempt,
  signal: AbortSignal,
  releaseSlot: () => void,
): Promise<void> {
  return retryingGit(run.repository, signal, async (gc) => {
    const attempt = openAttempt(run.lease.state, started);
    if (!attempt) return;
    try {
      await advance(run, attempt, signal, releaseSlot, gc);
    } catch (error) {
      if (!mayPass(error) || attempt.proposed || isSafeToStartAgain(run, attempt)) throw error;
      throw new MachineFault(`${error.message}; put that right, then run the same command again.`, {
        cause: error,
      });
    }
  });
}

/** Whether no agent can have begun the attempt, so that another try pays for nothing twice. */
function isSafeToStartAgain({ home, lease, settings }: ActiveRun, attempt: Attempt): boolean {
  if (settings.temporal || attempt.fannedOut) return false;
  return !hasWorkToRecover(home.existingWorktrees(lease.state.id), attemptKey(attempt));
}

async function advance(
  run: ActiveRun,
  started: Attempt,
  signal: AbortSignal,
  releaseSlot: () => void,
  gc: GcWatch,
): Promise<void> {
  const { lease, verifier, queue, branch, planFile } = run;
  const step = lease.journal.step(started.step);
  if (!step) throw new Error(`${started.step} has an open attempt, but is not in the plan.`);

  // The grade needs to know whether the step's checks failed before, so they run beside the agent.
  let baseline: Candidate["baseline"] | undefined;
  const runBaseline = () => (baseline ??= baselineOf(run, step, started, signal));

  // 1. The agent works. A crash, a question or an empty change closes the attempt here.
  if (!started.proposed) await runAgent(run, step, started, signal, runBaseline);
  const attempt = openAttempt(lease.state, started);
  if (!attempt?.proposed) return;

  // 2. The commit hooks and the first gates, the reviewer among them, judge the work by itself.
  const proposal = await candidateOf(run, step, attempt, runBaseline(), signal);
  const candidate = await throughHooks(run, attempt, proposal, signal);
  if ("refusal" in candidate) return refuse(run, attempt, candidate.refusal);
  const verdict = await verifier.judgeProposal(candidate, signal);
  if ("refusal" in verdict) return refuse(run, attempt, verdict.refusal);
  if ("postponed" in verdict) return;
  if (candidate.askReviewer)
    lease.writeWhileOpen(attempt, () => [{ type: "attempt.reviewed", ...attemptKey(attempt) }]);
  releaseSlot();

  // 3. The queue merges the work onto the tip, and the other gates judge that very commit.
  await queue.submit({ ...candidate, evidence: verdict.passed }, signal, async (judgment) => {
    if ("verification" in judgment) {
      await run.stagedRefs.kept(judgment.verification.commit);
      await gc.requireWhole(judgment.verification.commit, lease.state.tip, signal);
    }
    await lease.untilUnlocked(signal);
    signal.throwIfAborted();
    // 4. The branch moves to that commit, unless the step's instructions have just changed.
    planFile.adoptEdits(lease);
    if ("refusal" in judgment) return refuse(run, attempt, judgment.refusal);
    if ("postponed" in judgment) return;
    await land(lease, branch, attempt, judgment.verification);
  });
}

function baselineOf({ verifier }: ActiveRun, step: Step, { base }: Attempt, signal: AbortSignal) {
  const baseline = Promise.all(
    step.checks.map((check) => verifier.tools.checks.expectFailure(base, check, signal)),
  );
  baseline.catch((error) => signal.aborted || ignoring("running a step's checks early")(error));
  return baseline;
}

function refuse(run: ActiveRun, attempt: Attempt, refusal: Refusal): void {
  const { lease, settings } = run;
  requireRoom(run);
  if (refusal.credentials) maskOutputAgain(run, attempt);
  lease.writeWhileOpen(attempt, (state) => [
    afterRefusal(recordOf(state, attempt.step), attempt, refusal, settings.attempts),
  ]);
}
