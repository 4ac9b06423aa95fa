// Merges a run's branch with another commit and verifies the result, with no checkout and no agent.
// `merge` then moves the user's branch to it, and `sync --merge` the run's.
import { UserError } from "../../errors.ts";
import type { Repository } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import type { Check } from "../../plan/plan.ts";
import { finalChecks, hiddenChecksIn } from "../../rules/checks.ts";
import type { Refusal, Work } from "../../rules/facts.ts";
import type { RunState } from "../../rules/state.ts";
import type { Resolution } from "../../rules/verification.ts";
import { few } from "../../text/clip.ts";
import type { CheckOutcome } from "../../verify/checks.ts";
import { refuseDuplicateMigrations } from "../../verify/migrations.ts";
import { findFalsePass } from "../../verify/missing-tests.ts";
import { MERGE_STEP, withReceipt } from "../../verify/receipt.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface MergeTools {
  repository: Repository;
  workspace: Workspace;
  signal: AbortSignal;
}

export interface Combination {
  /** What the run's branch has changed since it parted from the other commit. */
  work: Work;
  tree: string;
  /** The files that proctor merged without an agent. */
  resolved: Resolution[];
  /** What only an agent or a person can resolve. If set, `tree` must not be used. */
  conflict: Refusal | null;
}

/** `name` is what messages call `other`. */
export async function combine(
  { repository, workspace, signal }: MergeTools,
  tip: string,
  other: string,
  name: string,
): Promise<Combination> {
  const base = await repository.git.text(["merge-base", tip, other], { allow: [1] });
  if (!base) {
    throw new UserError(
      `${name} shares no history with the run's branch; use the branch that the run started from. In a shallow clone, fetch more history first.`,
    );
  }
  const work = { base, commit: tip };
  const { tree, conflicts, resolved, failures } = await workspace.merger.merge(work, other, signal);
  if (conflicts.length > 0) {
    const reason = `It conflicts with ${name} in ${few(conflicts).join(", ")}.`;
    const detail = failures.join("\n\n");
    return { work, tree, resolved, conflict: { kind: "conflict", reason, detail } };
  }
  const changes = await changesBetween(repository, other, tree);
  const clash = await refuseDuplicateMigrations(repository, { base, parent: other, tree, changes });
  return { work, tree, resolved, conflict: clash?.collided ? clash : null };
}

/** Runs every lasting check of the run on `commit`, and returns those that do not pass. */
export async function failuresOn(
  { repository, workspace, signal }: MergeTools,
  state: RunState,
  commit: string,
): Promise<CheckOutcome[]> {
  const { checks, hiddenFiles } = workspace;
  if (hiddenChecksIn(state.plan).length > 0) await hiddenFiles.required();
  const failures: CheckOutcome[] = [];
  for (const outcome of await checks.confirmAll(commit, finalChecks(state), signal)) {
    const fault = await findFalsePass({ repository, checks }, state.tip, outcome, signal);
    if (fault) failures.push({ ...outcome, passed: false, fault });
    else if (!outcome.passed) failures.push(outcome);
  }
  return failures;
}

/** Gives a merge or a squash a receipt, so that `proctor audit` checks it like a step's commit. */
export function withMergeReceipt(
  message: string,
  state: RunState,
  merged: string,
  checks: Check[],
): string {
  return withReceipt(message, {
    run: state.id,
    step: MERGE_STEP,
    attempt: 1,
    agent: "proctor",
    merged,
    checks,
    red: [],
    setup: state.options?.setup ?? null,
  });
}
