// Runs a check again when it found a port in use that another check or an agent may have held.
import type { Neighbours } from "../worktree/services/neighbours.ts";
import type { CheckRun } from "./check-runner.ts";

/**
 * After this many pauses, which take about a minute, no further agent starts until the check has had
 * its turn. Before that, agents go on starting, since the port may be free again soon.
 */
const ROUNDS_BEFORE_HOLDING = 6;

interface RunInCompany {
  value: CheckRun & { metAgent: boolean };
  /** The checks that ran at the same time. */
  concurrent: Set<string>;
}

/**
 * Calls `run` until it gives a result that no neighbour's port can explain. A repeat must run with
 * no other check. Nothing is held between runs, and agents never wait for a check's result, so every
 * wait ends.
 */
export async function untilNoClash<Run extends RunInCompany>(
  run: (isRepeat: boolean) => Promise<Run>,
  neighbours: Neighbours,
  signal: AbortSignal,
): Promise<Run> {
  const mayHaveClashed = ({ value, concurrent }: Run) =>
    value.portInUse && (value.metAgent || concurrent.size > 0);

  let result = await run(false);
  if (!mayHaveClashed(result)) return result;
  // Another check is the likelier cause, and is soon over.
  if (result.concurrent.size > 0) result = await run(true);
  let release: (() => void) | undefined;
  try {
    for (let round = 0; mayHaveClashed(result); round++) {
      if (round === ROUNDS_BEFORE_HOLDING) release = neighbours.holdAgents();
      await neighbours.pause("agent", round, signal);
      result = await run(true);
    }
  } finally {
    release?.();
  }
  if (!result.value.portInUse) neighbours.reportWait();
  return result;
}
