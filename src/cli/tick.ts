import { chmodSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { requirePerson } from "../actions/act.ts";
import { intendedRun } from "../context/select-run.ts";
import { DIALECT_NAMES } from "../plan/dialects/names.ts";
import { LIMITS } from "../plan/limits.ts";
import { parsePlan } from "../plan/read.ts";
import { tick } from "../plan/tick.ts";
import { statusOf } from "../queries/status.ts";
import { recordOf } from "../rules/state.ts";
import { count, few } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { readTextFile } from "../text/read.ts";
import { inScope } from "./scope.ts";

export function tickCommand(
  plan: string | undefined,
  options: { run?: string; dryRun?: boolean },
): Promise<number> {
  return inScope(plan ?? options.run, (scope) => {
    const journal = intendedRun(scope);
    requirePerson(scope.store, journal);
    const { planPath, plan: stored } = journal.state;
    const file = path.resolve(scope.repository.root, planPath);
    const text = readTextFile(file, LIMITS.bytes, planPath, { keepMark: true });
    const dialect = DIALECT_NAMES.find((name) => name === stored.dialect);

    const open = new Map(
      parsePlan(text, { shownAs: planPath, dialect }).steps.flatMap((step) =>
        step.done ? [] : [[step.id, step]],
      ),
    );
    const steps = statusOf(scope, journal).steps.filter(({ id }) => open.has(id));
    const verified = steps.filter(({ state }) => state === "completed");
    const lost = steps.filter(
      ({ id, state }) =>
        state !== "completed" && recordOf(journal.state, id).outcome?.state === "completed",
    );
    const reworded = verified.filter(
      ({ id }) => open.get(id)?.fingerprint !== journal.step(id)?.fingerprint,
    );
    const inReview = verified.filter(({ review }) => review.length > 0);
    const heldBack = new Set([...reworded, ...inReview]);
    const ids = verified.flatMap((step) => (heldBack.has(step) ? [] : step.id));

    const { text: marked, ticked, unmarkable } = tick(text, planPath, ids, dialect);
    if (ticked.length > 0 && !options.dryRun) replace(file, marked);

    const leftOpen = (why: string, left: string[]) =>
      left.length > 0 ? [`Left open, ${why}: ${few(left).join(", ")}`] : [];
    const lines = [
      ticked.length > 0
        ? `${options.dryRun ? "Would tick" : "Ticked"} ${count(ticked.length, "step")} in ${planPath}: ${few(ticked, 10).join(", ")}`
        : `Nothing to tick in ${planPath}.`,
      ...leftOpen(
        `since its commit is no longer on ${journal.state.branch}`,
        lost.map(({ id }) => id),
      ),
      ...leftOpen(
        "reworded since it was verified",
        reworded.map(({ id }) => id),
      ),
      ...leftOpen(
        "until its test edits have been reviewed",
        inReview.map(({ id }) => id),
      ),
      ...leftOpen(
        "since a new box would change how the plan is read; give it one yourself, or give any step a directive",
        unmarkable,
      ),
    ];
    console.log(printable(lines.join("\n")));
    return 0;
  });
}

/** In one move, so that a crash or a full disk leaves the plan as it was. */
function replace(file: string, text: string): void {
  const target = realpathSync(file);
  const next = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(next, text, { flush: true });
    chmodSync(next, statSync(target).mode);
    renameSync(next, target);
  } finally {
    rmSync(next, { force: true });
  }
}
