// Which landed steps have a check that no longer passes.
import { describeCheck } from "../plan/plan.ts";
import { checkId, lastingChecksIn } from "./checks.ts";
import type { BrokenCheck } from "./proof-summary.ts";
import type { RunState } from "./state.ts";
import { stepsIn } from "./step-state.ts";

/** By completed step, its checks that proctor saw fail on the branch, and has not seen pass since. */
export function brokenChecks(state: RunState): Map<string, BrokenCheck[]> {
  const failing = failingChecks(state);
  if (failing.size === 0) return new Map();
  return new Map(
    stepsIn(state, "completed").flatMap((step) => {
      const broken = lastingChecksIn(state, step)
        .filter((check) => failing.has(checkId(check)))
        .map((check) => ({ check: describeCheck(check), by: failing.get(checkId(check)) ?? null }));
      return broken.length > 0 ? [[step.id, broken]] : [];
    }),
  );
}

/** The ids of the checks that fail, each with the step that broke it, if that is known. */
function failingChecks(state: RunState): Map<string, string | null> {
  const { ending, records, landings, swept, tip } = state;
  const failing = new Map<string, string | null>(ending?.failing?.map((id) => [id, null]));
  for (const [step, { owes, landing }] of records) {
    if (!landing || owes.length === 0) continue;
    const later = landings.slice(landings.indexOf(landing) + 1).flatMap(({ results }) => results);
    for (const id of owes.map(checkId)) {
      const isMended =
        (swept?.tip === tip && swept.checks.includes(id)) ||
        later.some(({ check, passed }) => passed && check === id);
      if (!isMended) failing.set(id, step);
    }
  }
  return failing;
}
