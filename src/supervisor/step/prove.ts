// Finds out whether a step's own tests prove it. This happens after the step has landed, so that
// the extra check runs delay no other work.
import { messageOf } from "../../errors.ts";
import { isHidden } from "../../plan/plan.ts";
import { checkId, distinct } from "../../rules/checks.ts";
import type { Landing } from "../../rules/state.ts";
import type { ProofResult } from "../../rules/verification.ts";
import { oneLine } from "../../text/clip.ts";
import type { CheckOutcome } from "../../verify/checks.ts";
import { changesOfStep } from "../../verify/proof/follow-up.ts";
import { proveByTests } from "../../verify/proof/from-tests.ts";
import type { ActiveRun } from "../active-run.ts";

export async function proveLanding(run: ActiveRun, landing: Landing, signal: AbortSignal) {
  // The step has landed, so an error here leaves it unproved and does not stop the run.
  const result = await tryTests(run, landing, signal).catch((error): ProofResult => {
    signal.throwIfAborted();
    const proofNote = `Its tests could not be tried: ${oneLine(messageOf(error), 300)}`;
    return { proof: "none", proofNote };
  });
  signal.throwIfAborted();
  const { step, attempt } = landing;
  run.lease.record({ type: "attempt.tested", step, attempt, ...result });
}

async function tryTests(
  { lease, verifier: { tools } }: ActiveRun,
  landing: Landing,
  signal: AbortSignal,
): Promise<ProofResult> {
  const { commit, step, attempt, results } = landing;
  const earlier = lease.state.landings.filter((one) => one.step === step && one.attempt < attempt);
  const checks = distinct([...(lease.journal.step(step)?.checks ?? []), ...tools.planChecks]);
  // These outcomes are cached, unless the run has been resumed since the landing.
  const outcomes: CheckOutcome[] = [];
  for (const check of checks.filter((each) => !isHidden(each))) {
    const result = results.find((each) => each.check === checkId(check));
    if (result) outcomes.push(await tools.checks.recall({ ...result, commit }, check, signal));
  }
  const changes = await changesOfStep(tools.repository, landing, earlier);
  const runs = tools.proofRuns - (landing.triedTricks ? 1 : 0);
  const change = { commit, changes, outcomes, runs, priority: "low" } as const;
  return proveByTests(tools, change, signal);
}
