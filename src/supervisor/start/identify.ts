// Which run `proctor run PLAN` means: the plan's earlier run, or a new one.

import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../../config/settings.ts";
import { type CommandContext, planPathOf } from "../../context/command-context.ts";
import { UserError } from "../../errors.ts";
import { hasWork, mergeTarget, readBranches } from "../../git/placement.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import { filesOf } from "../../plan/folder.ts";
import type { Plan } from "../../plan/plan.ts";
import { matchPlan, unchangedIn } from "../../rules/plan-match.ts";
import type { RunState } from "../../rules/state.ts";
import { few } from "../../text/clip.ts";

export interface Identity {
  /** The path under which the store knows the plan. */
  planPath: string;
  /** The commit that a new run would start from. */
  head: string;
  /** The plan's current run, if it has one. */
  earlier: RunState | null;
  /** A commit that has all of the earlier run's work, if that was merged. */
  mergedAt: string | null;
  /** The file now holds a different plan, so a new run replaces the earlier one. */
  replaces: boolean;
  warnings: string[];
}

export function runOfPlan(
  { store, repository }: Pick<CommandContext, "store" | "repository">,
  planFile: string,
) {
  const planPath = planPathOf(repository, planFile);
  const absolute = path.resolve(repository.root, planPath);
  const runs = store.runsOf(repository.gitDir);
  return (
    runs.find((one) => one.planPath === absolute) ?? runs.find((one) => one.planPath === planPath)
  );
}

export async function identify(
  { store, repository }: CommandContext,
  planFile: string,
  plan: Plan,
  settings: Pick<Settings, "base" | "fresh">,
): Promise<Identity> {
  const head = await startingCommit(repository, settings.base);
  const planPath = planPathOf(repository, planFile);
  const absolute = path.resolve(repository.root, planPath);
  const run = runOfPlan({ store, repository }, planFile);
  const blank = { planPath, head, earlier: null, mergedAt: null, replaces: false, warnings: [] };
  if (!run) return blank;

  const journal = store.journalOrDamage(run);
  if (journal instanceof Error) {
    if (settings.fresh) return { ...blank, planPath: run.planPath };
    throw journal;
  }
  const earlier = journal.state;
  if (isAnotherCheckoutsPlan(earlier, absolute, plan)) {
    const warning = `The ${planPath} in ${run.root} is another plan, so this one has a run and a branch of its own.`;
    return { ...blank, planPath: absolute, warnings: [warning] };
  }
  const known = { ...blank, planPath: run.planPath, earlier };
  if (settings.fresh || journal.isLive()) return known;

  const { git } = repository;
  const branches = readBranches(git);
  const inHead = () => (hasWork(git, earlier, head) ? head : null);
  const inBaseBranch = () => mergeTarget(git, earlier, branches)?.commit ?? null;
  const followsHead = settings.base !== undefined || store.originOf(run) === "head";
  const mergedAt = followsHead ? (inHead() ?? inBaseBranch()) : (inBaseBranch() ?? inHead());
  const hasBranch = branches.some(({ name }) => name === `refs/heads/${run.branch}`);
  if (!mergedAt && !hasBranch && !earlier.landings.some(({ merged }) => merged)) return known;

  const succession = matchPlan(earlier, plan, mergedAt !== null);
  if (succession.is !== "unclear") return { ...known, mergedAt, replaces: succession.is === "new" };
  const steps = few(succession.missing).join(", ");
  throw new UserError(
    mergedAt
      ? `The last run of ${planPath} was merged, and the plan now has some of its steps but not ${steps}, so proctor cannot tell whether it is a new plan. ` +
          "Run all of it with --fresh, or tick the steps that are done."
      : `${planPath} looks like a new plan: it no longer has ${steps}, which its last run landed on ${run.branch}, and proctor cannot see that they were merged. ` +
          "Start a new run with --fresh, which keeps the old tip, or put those steps back to carry on.",
  );
}

/**
 * The worktrees of one repository share its runs, but each may keep a plan of its own under the
 * same name.
 */
function isAnotherCheckoutsPlan(run: RunState, file: string, plan: Plan): boolean {
  const theirs = path.resolve(run.root, run.planPath);
  if (theirs === file || !existsSync(run.root) || run.filePlan.steps.every(unchangedIn(plan)))
    return false;
  const contentOf = (plan: string) => Buffer.concat(filesOf(plan).map((one) => readFileSync(one)));
  return !(existsSync(theirs) && contentOf(theirs).equals(contentOf(file)));
}

async function startingCommit(repository: Repository, base: string | undefined): Promise<string> {
  const commit = await resolveCommit(repository, base ?? "HEAD");
  if (commit) return commit;
  if (base)
    throw new UserError(
      `The base "${base}" is not a commit in this repository; give a branch, a tag or a hash.`,
    );
  throw new UserError(
    "This repository has no commit to start from; make one with `git commit` first.",
  );
}
