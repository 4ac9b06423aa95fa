// `proctor tick`: marks the landed steps as done in the plan's own file.

import path from "node:path";
import { requirePerson } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { intendedRun } from "../context/select-run.ts";
import { DIALECT_NAMES } from "../plan/dialects/names.ts";
import { LIMITS } from "../plan/limits.ts";
import { parsePlan } from "../plan/read.ts";
import { tick } from "../plan/tick.ts";
import { statusOf } from "../queries/status.ts";
import { recordOf } from "../rules/state.ts";
import { readTextFile } from "../text/read.ts";
import { writeAtomically } from "../text/write.ts";

/** Each list holds step ids. Every list but `ticked` is a reason why steps were left open. */
interface TickResult {
  planPath: string;
  branch: string;
  ticked: string[];
  /** Steps whose commit is no longer on the run's branch. */
  lost: string[];
  /** Steps whose text has changed since they landed. */
  reworded: string[];
  /** Steps whose test edits still wait for a person. */
  inReview: string[];
  /** Steps with no checkbox, where adding one would change how the plan is read. */
  unmarkable: string[];
}

export function tickPlan(context: CommandContext, options: { dryRun?: boolean }): TickResult {
  const journal = intendedRun(context);
  requirePerson(context.store, journal);
  const { planPath, plan: stored } = journal.state;
  const file = path.resolve(context.repository.root, planPath);
  const text = readTextFile(file, LIMITS.bytes, planPath, { keepMark: true });
  const dialect = DIALECT_NAMES.find((name) => name === stored.dialect);

  const open = new Map(
    parsePlan(text, { shownAs: planPath, dialect }).steps.flatMap((step) =>
      step.done ? [] : [[step.id, step]],
    ),
  );
  const steps = statusOf(context, journal).steps.filter(
    ({ id }) => open.has(id) && !journal.step(id)?.origin,
  );
  const landed = steps.filter(({ state }) => state === "completed");
  const lost = steps.filter(
    ({ id, state }) =>
      state !== "completed" && recordOf(journal.state, id).outcome?.state === "completed",
  );
  const reworded = landed.filter(
    ({ id }) => open.get(id)?.fingerprint !== journal.step(id)?.fingerprint,
  );
  const inReview = landed.filter(({ review }) => review.length > 0);
  const heldBack = new Set([...reworded, ...inReview]);
  const ids = landed.flatMap((step) => (heldBack.has(step) ? [] : step.id));

  const { text: marked, ticked, unmarkable } = tick(text, planPath, ids, dialect);
  if (ticked.length > 0 && !options.dryRun) writeAtomically(file, marked);

  const idsOf = (list: typeof steps) => list.map(({ id }) => id);
  return {
    planPath,
    branch: journal.state.branch,
    ticked,
    unmarkable,
    lost: idsOf(lost),
    reworded: idsOf(reworded),
    inReview: idsOf(inReview),
  };
}
