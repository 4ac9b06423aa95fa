// Works out which run, and which step, a command refers to.

import path from "node:path";
import { closestMatch } from "leven";
import { UserError } from "../errors.ts";
import type { Step } from "../plan/plan.ts";
import type { Journal } from "../store/journal.ts";
import { few, oneLine } from "../text/clip.ts";
import { type CommandContext, planPathOf } from "./command-context.ts";

/**
 * The run that was named, or else the latest. Only commands that change nothing should use this.
 */
export function latestRun(context: CommandContext): Journal {
  const [latest] = runsIn(context);
  return context.store.journal(latest);
}

/**
 * The run that a command which changes something should act on. Each preference is tried in order,
 * and the first that matches any run decides. Throws rather than guess between several.
 */
export function intendedRun(
  context: CommandContext,
  ...preferences: ((journal: Journal) => boolean)[]
): Journal {
  const runs = runsIn(context);
  const all = context.store.readableJournals([...runs]);
  // A damaged run may be the one that is meant, so only a run that fits is chosen in its place.
  if (all.length < runs.length && !preferences.some((fits) => all.some(fits)))
    for (const run of runs) context.store.journal(run);
  const [only, ...others] =
    preferences.map((fits) => all.filter(fits)).find((found) => found.length > 0) ?? all;
  if (only && others.length === 0) return only;
  const plans = [only, ...others].map((journal) => journal?.state.planPath);
  throw new UserError(
    `More than one run could be meant (${plans.join(", ")}); choose one with --run PLAN.`,
  );
}

export function stepNamed(journal: Journal, id: string): Step {
  const step = journal.step(id);
  if (step) return step;
  const { planPath, plan } = journal.state;
  throw noSuchStep(
    planPath,
    plan.steps.map((known) => known.id),
    id,
  );
}

/** The error for a step that is not among `ids`. It suggests the nearest. */
export function noSuchStep(planPath: string, ids: string[], id: string): UserError {
  const like = ids.filter((known) => known.toLowerCase().includes(id.toLowerCase()));
  const maxDistance = Math.min(3, Math.floor(id.length / 2));
  const nearest = like.length === 0 && closestMatch(id, ids, { maxDistance });
  if (nearest) like.push(nearest);
  return new UserError(
    `${planPath} has no step "${oneLine(id, 80)}"; try ${few(like.length > 0 ? like : ids, 8).join(", ")}.`,
  );
}

function runsIn({ store, repository, plan }: CommandContext) {
  // A plan may be named as it is from here, or as `status` shows it. The absolute path comes first:
  // it names this worktree's plan where another worktree's has the same name.
  const planPath = planPathOf(repository, plan ?? "");
  const names =
    plan === undefined ? null : [path.resolve(repository.root, planPath), planPath, plan];
  const runs = store.runsOf(repository.gitDir);
  const [first, ...rest] = names
    ? names.flatMap((name) => runs.filter((run) => run.planPath === name)).slice(0, 1)
    : runs;
  if (first) return [first, ...rest] as const;
  throw new UserError(
    `${plan ?? "No plan"} has ${plan ? "not " : ""}been run in this repository; start with \`proctor run ${plan ?? "PLAN"}\`.`,
  );
}
