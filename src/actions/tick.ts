// `proctor tick`: marks the landed steps as done in the plan's own file.

import path from "node:path";
import { requirePerson } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { intendedRun } from "../context/select-run.ts";
import { backlog } from "../plan/dialects/backlog.ts";
import { DIALECT_NAMES } from "../plan/dialects/names.ts";
import { filesOf } from "../plan/folder.ts";
import { LIMITS } from "../plan/limits.ts";
import { readPlanFile } from "../plan/read.ts";
import { tick } from "../plan/tick.ts";
import { statusOf } from "../queries/status.ts";
import { recordOf } from "../rules/state.ts";
import { readTextFile } from "../text/read.ts";
import { quote } from "../text/shell.ts";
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
  /** The command that marks those steps done, if the plan's own tool has to do it. */
  command?: string;
}

export function tickPlan(context: CommandContext, options: { dryRun?: boolean }): TickResult {
  const journal = intendedRun(context);
  requirePerson(context.store, journal);
  const { planPath, plan: stored } = journal.state;
  const file = path.resolve(context.repository.root, planPath);
  const dialect = DIALECT_NAMES.find((name) => name === stored.dialect);

  const open = new Map(
    readPlanFile(file, { shownAs: planPath, dialect }).steps.flatMap((step) =>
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

  const results = filesOf(file).flatMap((one) => {
    const name = path.join(planPath, path.relative(file, one));
    const text = readTextFile(one, LIMITS.bytes, name, { keepMark: true });
    if (one !== file && !backlog.recognises(text)) return [];
    const result = tick(text, name, ids, dialect);
    if (result.ticked.length > 0 && !options.dryRun) writeAtomically(one, result.text);
    return result;
  });
  const ticked = results.flatMap((result) => result.ticked);
  const unmarkable = results.flatMap((result) => result.unmarkable);
  const isBeads = dialect === "beads" && unmarkable.length > 0;

  const idsOf = (list: typeof steps) => list.map(({ id }) => id);
  return {
    planPath,
    branch: journal.state.branch,
    ticked,
    unmarkable,
    ...(isBeads && { command: `bd close ${unmarkable.map(quote).join(" ")}` }),
    lost: idsOf(lost),
    reworded: idsOf(reworded),
    inReview: idsOf(inReview),
  };
}
