import { asChecks, distinct, lastingChecks } from "../rules/checks.ts";
import type { Ending } from "../rules/facts.ts";
import { stepsIn } from "../rules/step-state.ts";
import { describeFailure } from "../verify/checks.ts";
import type { Context } from "./context.ts";

/** Runs every lasting check on the tip. Resolves to what fails the run, if anything. */
export async function sweep({ lease, checks }: Context, signal: AbortSignal): Promise<Ending | null> {
  const { state } = lease;
  const planWide = asChecks([...(state.terms?.checks ?? []), ...(state.terms?.finalChecks ?? [])]);
  const all = distinct([...planWide, ...stepsIn(state, "completed").flatMap(lastingChecks)]);
  const failure = (await checks.confirmAll(state.tip, all, signal)).find(({ passed }) => !passed);
  return failure ? { state: "failed", reason: `${describeFailure(failure)} on the final tip.` } : null;
}
