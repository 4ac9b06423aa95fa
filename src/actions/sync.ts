// `proctor sync`: replays a run's commits onto a new base, verifying each again.

import { withRemembered } from "../config/remembered.ts";
import type { Settings } from "../config/settings.ts";
import { type Flags, loadSettings } from "../config/settings.ts";
import { requirePerson } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { intendedRun } from "../context/select-run.ts";
import { type Resumption, resumptionOf } from "../context/suggested-commands.ts";
import { UserError } from "../errors.ts";
import { Branch } from "../git/branch.ts";
import { type Committer, scratchCommit, userCommitter } from "../git/commits.ts";
import {
  branchNamed,
  commitsBetween,
  isAncestor,
  type Repository,
  resolveCommit,
} from "../git/repository.ts";
import { changesBetween } from "../git/trees.ts";
import type { Check } from "../plan/plan.ts";
import { checkId, finalChecks, hiddenChecksIn } from "../rules/checks.ts";
import { type Fact, QUOTING_KEYS, type Refusal, type Rewrites, type Work } from "../rules/facts.ts";
import { originalsOf } from "../rules/originals.ts";
import { changedSomething, recordOf } from "../rules/state.ts";
import type { CheckResult, Resolution } from "../rules/verification.ts";
import type { Journal } from "../store/journal.ts";
import { few } from "../text/clip.ts";
import { Secrets } from "../text/secrets.ts";
import { hiddenChecksOf, recheck } from "../verify/audit.ts";
import { refusalFor, resultOf } from "../verify/checks.ts";
import type { Merger } from "../verify/merger.ts";
import { refuseDuplicateMigrations } from "../verify/migrations.ts";
import { writeNotes } from "../verify/notes.ts";
import { flawInReceipt, readReceipt } from "../verify/receipt.ts";
import { WorkspaceCache } from "../workspace/cache.ts";

interface SyncRequest {
  /** The branch, tag or commit that becomes the run's base. */
  ref: string;
  redo: boolean;
  flags: Flags;
  signal: AbortSignal;
  onReplay(replay: Replay): void;
}

type SyncResult = { branch: string } & (
  | { outcome: "up-to-date" }
  /** A commit failed on the new base, so the branch is unchanged. */
  | { outcome: "refused" }
  | ({ outcome: "moved"; onto: string; carryOn: Resumption | undefined } & MovedBranch)
);

export async function sync(context: CommandContext, request: SyncRequest): Promise<SyncResult> {
  const { store, repository } = context;
  const { ref, redo, flags, signal } = request;
  const journal = intendedRun(context);
  requirePerson(store, journal);
  const { branch, options } = journal.state;
  const tip = new Branch(repository, branch).read();
  const onto = await resolveCommit(repository, ref);
  if (!onto)
    throw new UserError(
      `"${ref}" is not a commit in this repository; give a branch, a tag or a hash.`,
    );
  if (tip && (await isAncestor(repository, onto, tip))) return { branch, outcome: "up-to-date" };

  const { settings } = withRemembered(loadSettings(repository.root, flags), options);
  const baseBranch = await branchNamed(repository, ref);
  const rebase = {
    ...context,
    journal,
    settings,
    env: process.env,
    onto,
    baseBranch,
    redo,
    signal,
  };
  const moved = await rebaseRun(rebase, request.onReplay);
  if (!moved) return { branch, outcome: "refused" };
  const carryOn = journal.state.ending ? undefined : resumptionOf(journal.state);
  return { branch, outcome: "moved", onto, carryOn, ...moved };
}

interface Rebase extends CommandContext {
  journal: Journal;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  onto: string;
  /** The branch that `onto` was taken from, if any. */
  baseBranch?: string;
  /** Leave out the steps that fail on the new base, and reopen them, instead of stopping. */
  redo: boolean;
  signal: AbortSignal;
}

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

interface MovedBranch {
  /** The ref that keeps the old tip. */
  keptAs: string;
  /** The checks that fail on a completed run's new tip, although each commit passed its own. */
  failures: Refusal[];
}

/**
 * Replays the commits and moves the branch. Resolves to null, with nothing changed, if a commit
 * fails.
 */
async function rebaseRun(
  rebase: Rebase,
  onReplay: (replay: Replay) => void,
): Promise<MovedBranch | null> {
  const { repository, journal, onto } = rebase;
  const { base, tip: knownTip, ending, landings } = journal.state;
  const branch = new Branch(repository, journal.state.branch);
  const oldTip = branch.read() ?? "";
  const ensureFree = () => {
    if (journal.isLive()) throw new UserError("The run is up; sync once it has ended.");
    if (branch.isCheckedOut())
      throw new UserError(
        `The branch ${branch.name} is checked out; switch to another branch first.`,
      );
    if (journal.state.tip !== knownTip)
      throw new UserError("The run has moved on meanwhile; sync again.");
  };
  ensureFree();
  if (
    oldTip !== knownTip &&
    !(oldTip && (await commitsBetween(repository, base, oldTip)).includes(knownTip))
  ) {
    throw new UserError(
      `${branch.name} has been rewritten or deleted since the last run; run the plan first, so that proctor can take that in.`,
    );
  }

  const workspaces = new WorkspaceCache(rebase);
  try {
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
      signal: rebase.signal,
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
      if (!rebase.redo || !step) return null;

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
    const swept: Fact = { type: "run.swept", tip, checks: asked.map(checkId) };
    const failures = (await checks.confirmAll(tip, asked, rebase.signal))
      .filter(({ passed }) => !passed)
      .map((failure) => refusalFor(failure, " on the new tip"));
    const stands =
      whole && failures.length === 0 && originalsOf(journal.state.edits).originals.length === 0;
    const changedFiles = (await changesBetween(repository, knownTip, tip)).map(({ path }) => path);

    const keptAs = branch.keep(oldTip, "old");
    journal.write((state): Fact[] => {
      ensureFree();
      branch.move(oldTip, tip, "sync");
      const moved: Fact = {
        type: "branch.moved",
        base: onto,
        baseBranch: rebase.baseBranch,
        tip,
        rewritten,
        changedFiles,
        results,
      };
      return [
        moved,
        ...new Secrets(rebase.env).mask([...reopenings.values()], QUOTING_KEYS),
        ...(stands && state.ending ? [swept, { type: "run.ended", ending } as const] : []),
      ];
    });
    await writeNotes(repository, journal.state);
    return { keptAs, failures };
  } finally {
    await workspaces.close();
  }
}

/**
 * Combines one step's commits into one change. Undefined if they conflict without the other steps'
 * commits that lay between them.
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
    if (conflicts.length > 0) return undefined;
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
