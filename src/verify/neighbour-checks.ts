// Runs the checks of a batch's neighbours on its last commit, and finds the members that break them.
import { checkId } from "../rules/checks.ts";
import type { Batch, NeighbourCheck } from "./batch.ts";
import { bisect } from "./bisect.ts";
import type { CheckOutcome, Checks } from "./checks.ts";

export interface NeighbourFindings {
  outcomes: CheckOutcome[];
  /** The checks that fail, and that passed before the batch. */
  broken: CheckOutcome[];
  /** The positions of the members that broke them. */
  breakers: number[];
}

type NeighbourChecker = Pick<Checks, "sample" | "confirm">;

/**
 * The checks whose ids are `suspected` run first. If one of those is broken, the batch cannot land,
 * and so the others do not run.
 */
export async function checkNeighbours(
  checks: NeighbourChecker,
  batch: Batch,
  suspected: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<NeighbourFindings> {
  const { members, neighbourChecks } = batch;
  const last = members.length - 1;
  const runAt = (position: number, { check }: NeighbourCheck) =>
    checks.confirm(commitAt(batch, position), check, signal, baseOf(batch));
  const tryOnLast = async (needed: NeighbourCheck) => {
    const outcome = await runAt(last, needed);
    // A check that already fails without these candidates is left for the final sweep to blame.
    const before = () => checks.confirm(commitAt(batch, needed.from - 1), needed.check, signal);
    return { needed, outcome, isBroken: !outcome.passed && (await before()).passed };
  };

  const isSuspected = ({ check }: NeighbourCheck) => suspected.has(checkId(check));
  const tried = await Promise.all(neighbourChecks.filter(isSuspected).map(tryOnLast));
  if (!tried.some(({ isBroken }) => isBroken)) {
    const others = neighbourChecks.filter((needed) => !isSuspected(needed));
    tried.push(...(await Promise.all(others.map(tryOnLast))));
  }

  const broken = tried.filter(({ isBroken }) => isBroken);
  const breakers: number[] = [];
  for (const { needed } of broken) {
    const passesAt = async (position: number) => (await runAt(position, needed)).passed;
    breakers.push(await bisect(needed.from - 1, last, passesAt, breakers.at(-1)));
  }
  return {
    outcomes: tried.map(({ outcome }) => outcome),
    broken: broken.map(({ outcome }) => outcome),
    breakers,
  };
}

/** Starts the runs that `checkNeighbours` will ask for, so that their results are cached. */
export function prefetchNeighbours(
  checks: NeighbourChecker,
  batch: Batch,
  signal: AbortSignal,
): Promise<unknown> {
  const { commit } = batch.last;
  return Promise.all(
    batch.neighbourChecks.map(({ check }) => checks.sample(commit, check, signal, baseOf(batch))),
  );
}

/** The position -1 is the commit that the batch is stacked on. */
function commitAt({ members }: Batch, position: number): string {
  const commit = position < 0 ? members[0]?.parent : members[position]?.commit;
  if (!commit) throw new Error(`The batch has no candidate at position ${position}.`);
  return commit;
}

/** A check may pick its tests by what changed, so it has to see the changes of the whole batch. */
function baseOf(batch: Batch): string | undefined {
  return batch.members.length > 1 ? commitAt(batch, -1) : undefined;
}
