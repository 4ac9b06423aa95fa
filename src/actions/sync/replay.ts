// Replays a run's commits onto a new base, verifying each again.
import { type Committer, scratchCommit, userCommitter } from "../../git/commits.ts";
import { commitsBetween, type Repository } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import type { Check } from "../../plan/plan.ts";
import { checkId, finalChecks, hiddenChecksIn } from "../../rules/checks.ts";
import type { Fact, Refusal, Rewrites, Work } from "../../rules/facts.ts";
import { changedSomething, recordOf } from "../../rules/state.ts";
import type { CheckResult, Resolution } from "../../rules/verification.ts";
import { few } from "../../text/clip.ts";
import { hiddenChecksOf, recheck } from "../../verify/audit.ts";
import { refusalFor, resultOf } from "../../verify/checks.ts";
import type { Merger } from "../../verify/merger.ts";
import { refuseDuplicateMigrations } from "../../verify/migrations.ts";
import { flawInReceipt, readReceipt } from "../../verify/receipt.ts";
import type { WorkspaceCache } from "../../workspace/cache.ts";
import { beginMove, type MovedBranch, type Sync } from "./branch-move.ts";

export type Replay = { old: string; step: string | null; work: Work } & (
  | {
      commit: string;
      results: CheckResult[];
      /** The receipt's hidden checks that have since left the plan, and so could not be run. */
      notRun: string[];
      /** True if the new base already contains this commit's changes. */
      empty: boolean;
      /** The files that proctor merged without an agent. */
      resolved: Resolution[];
    }
  | { refusal: Refusal }
);

/**
 * Replays the commits and moves the branch. Resolves to null, with nothing changed, if a commit
 * fails.
 */
export async function replayOnto(
  sync: Sync,
  onReplay: (replay: Replay) => void,
): Promise<MovedBranch | null> {
  const { repository, journal, workspaces, onto, baseBranch } = sync;
  const { base, ending, landings } = journal.state;
  const { oldTip, finish } = await beginMove(sync);
  const commit = await userCommitter(repository);
  const steps = new Map(
    landings.filter(changedSomething).map((landing) => [landing.commit, landing.step]),
  );
  const rewritten: Rewrites = { [base]: onto };
  const results: Record<string, CheckResult[]> = {};
  const reopenings = new Map<string, Fact>();
  let tip = onto;

  const own = new Set(await commitsBetween(repository, base, oldTip));
  const olds = (await commitsBetween(repository, onto, oldTip)).filter((id) => own.has(id));
  const tools = {
    repository,
    workspaces,
    merger: workspaces.forSetup(journal.state.options?.setup).merger,
    commit,
    planChecks: journal.state.options?.checks ?? [],
    hiddenChecks: hiddenChecksIn(journal.state.plan),
    signal: sync.signal,
  };
  /**
   * For each of the old commits, the tip of the new branch just before that commit was replayed.
   */
  const tips: string[] = [];
  for (let index = 0; index < olds.length; index++) {
    const old = olds[index] as string;
    const step = steps.get(old) ?? null;
    tips[index] = tip;
    rewritten[old] = null;
    if (step && reopenings.has(step)) continue;
    const replay = await replayCommit(tools, old, step, tip);
    onReplay(replay);
    if ("commit" in replay) {
      if (replay.commit !== tip) results[replay.commit] = replay.results;
      tip = replay.commit;
      rewritten[old] = tip;
      continue;
    }
    if (!sync.redo || !step) return null;

    // Reopen all of the step's commits together. Keeping the first without its follow-up would
    // keep the very work that a person rejected.
    const commits = olds.filter((one) => steps.get(one) === step);
    const stillStands = recordOf(journal.state, step).outcome?.state === "completed";
    const carry = stillStands ? await combinedWork(tools, commits) : undefined;
    reopenings.set(step, {
      type: "step.reopened",
      step,
      refusal: replay.refusal,
      owes: [],
      last: false,
      carry,
    });
    const first = olds.indexOf(commits[0] as string);
    tip = tips[first] as string;
    index = first - 1;
  }

  // A completed run stays completed only if its new tip passes all the final checks. Otherwise it
  // is left unfinished, for the next `proctor run` to deal with.
  const whole = ending?.state === "completed" && reopenings.size === 0;
  const { checks } = workspaces.forSetup(journal.state.options?.setup);
  const asked = whole ? finalChecks(journal.state) : [];
  const failures = (await checks.confirmAll(tip, asked, sync.signal))
    .filter(({ passed }) => !passed)
    .map((failure) => refusalFor(failure, " on the new tip"));

  const keptAs = await finish(
    { base: onto, baseBranch, tip, rewritten, results },
    { isSound: whole && failures.length === 0, reopenings: () => [...reopenings.values()] },
  );
  return { keptAs, failures };
}

/**
 * Combines one step's commits into one change. If they conflict without the other steps' commits
 * that lay between them, the change includes those too.
 */
async function combinedWork(
  { repository, merger, signal }: ReplayContext,
  commits: string[],
): Promise<Work | undefined> {
  let work: Work | undefined;
  for (const commit of commits) {
    const [base = commit] = (await repository.objects.commit(commit)).parents;
    if (!work) {
      work = { base, commit };
      continue;
    }
    const { tree, conflicts } = await merger.merge({ base, commit }, work.commit, signal);
    if (conflicts.length > 0) return { base: work.base, commit: commits.at(-1) ?? commit };
    work.commit = await scratchCommit(repository, tree, work.base, "A step's commits, combined");
  }
  return work;
}

interface ReplayContext {
  repository: Repository;
  workspaces: WorkspaceCache;
  merger: Merger;
  commit: Committer;
  planChecks: string[];
  hiddenChecks: Check[];
  signal: AbortSignal;
}

/**
 * Replays one commit and runs its receipt's checks. `step` is null for a person's commit, which has
 * no receipt and is not verified.
 */
async function replayCommit(
  { repository, workspaces, merger, commit, planChecks, hiddenChecks, signal }: ReplayContext,
  old: string,
  step: string | null,
  onto: string,
): Promise<Replay> {
  const {
    parents: [base = old],
    message,
    author,
  } = await repository.objects.commit(old);
  const subject = { old, step, work: { base, commit: old } };
  const { tree, conflicts, resolved, failures } = await merger.merge(subject.work, onto, signal);
  if (conflicts.length > 0) {
    return {
      ...subject,
      refusal: {
        kind: "conflict",
        reason: `It conflicts with the new base in ${few(conflicts).join(", ")}.`,
        detail: failures.join("\n\n"),
      },
    };
  }
  const changes = await changesBetween(repository, onto, tree);
  const duplicate = await refuseDuplicateMigrations(repository, {
    base,
    parent: onto,
    tree,
    changes,
  });
  if (duplicate?.collided) return { ...subject, refusal: duplicate };
  const replayed =
    tree === (await repository.objects.commit(onto)).tree
      ? onto
      : await commit(tree, onto, message, author);
  const flaw = step && flawInReceipt(message);
  if (flaw) return { ...subject, refusal: { kind: "check", reason: flaw, detail: "" } };
  const receipt = step ? readReceipt(message) : null;
  const { checks } = workspaces.forSetup(receipt?.setup);
  const { runnable = [], notRun = [] } = receipt ? hiddenChecksOf(receipt, hiddenChecks) : {};
  const measured = receipt
    ? await recheck({ repository, checks }, replayed, receipt, runnable, signal)
    : [];
  const failure = measured.find(({ passed }) => !passed);
  if (!failure)
    return {
      ...subject,
      commit: replayed,
      results: measured.map(resultOf),
      notRun,
      empty: replayed === onto,
      resolved,
    };
  const alreadyRed =
    planChecks.includes(checkId(failure.check)) &&
    !(await checks.confirm(onto, failure.check, signal)).passed;
  return {
    ...subject,
    refusal: refusalFor(
      failure,
      ` on the new base${alreadyRed ? ", where it also fails without this step" : ""}`,
    ),
  };
}
