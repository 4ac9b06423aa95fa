// Finds where a run's work is now. Between runs, people move, delete and merge its branch, and no
// fact records that. These functions are synchronous because the views that call them are.
import type { RunState } from "../rules/state.ts";
import type { Placement } from "../rules/status.ts";
import type { Git } from "./git.ts";
import { History } from "./history.ts";
import { commitsOf, runsMergedInto } from "./merged.ts";

export interface Ref {
  /** The full name, such as refs/heads/main. */
  name: string;
  commit: string;
  upstream: string;
  checkedOut: boolean;
}

/** Local and remote-tracking branches. */
export function readBranches(git: Git): Ref[] {
  const format = "--format=%(objectname) %(refname) %(upstream) %(HEAD)";
  const lines = git.runSync(["for-each-ref", format, "refs/heads", "refs/remotes"]).split("\n");
  return lines.filter(Boolean).map((line) => {
    const [commit = "", name = "", upstream = "", mark] = line.split(" ");
    return { name, commit, upstream, checkedOut: mark === "*" };
  });
}

/** A branch's name as people say it: `main`, or `origin/main`. */
export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, "");
}

/** The remote-tracking branch that `local` follows, or else origin's branch of the same name. */
export function upstreamOf(local: Ref, branches: Ref[]): Ref | undefined {
  const name = local.upstream || local.name.replace(/^refs\/heads\//, "refs/remotes/origin/");
  return name === local.name ? undefined : refNamed(branches, name);
}

const indexes = new WeakMap<Ref[], Map<string, Ref>>();

/** Each run has a branch, so a search of the list for each run would take quadratic time. */
function refNamed(branches: Ref[], name: string): Ref | undefined {
  const index = indexes.get(branches) ?? new Map(branches.map((ref) => [ref.name, ref]));
  indexes.set(branches, index);
  return index.get(name);
}

/** The branches on which a run's placement depends: its own, and those that it may be merged into. */
export interface RunBranches {
  own: Ref | undefined;
  targets: Ref[];
}

/**
 * A run may be merged into the branch that it started from, the one that `proctor merge` was used
 * on, or the upstream of either. If the starting branch is unknown or gone, the checked-out branch
 * is used instead.
 */
export function branchesOf(
  run: Pick<RunState, "branch" | "baseBranch" | "merging">,
  branches: Ref[],
): RunBranches {
  const named = (name: string | null | undefined) => refNamed(branches, name ?? "");
  const own = named(`refs/heads/${run.branch}`);
  const local = named(run.baseBranch) ?? branches.find((ref) => ref.checkedOut);
  const targets = [...new Set([local, named(run.merging?.into)])].flatMap((ref) =>
    ref && ref !== own ? [ref, upstreamOf(ref, branches) ?? []].flat() : [],
  );
  return { own, targets };
}

export function placementOf(git: Git, state: RunState, branches = readBranches(git)): Placement {
  return placementsOf(git, [state], branches)[0] as Placement;
}

/** Places many runs of one repository with about as many git processes as one run takes. */
export function placementsOf(git: Git, runs: RunState[], branches: Ref[]): Placement[] {
  const refs = new Map(runs.map((run) => [run, branchesOf(run, branches)]));
  const heads = [...refs.values()].flatMap(({ own, targets }) => [...targets, own ?? []].flat());
  const history = historyOf(
    git,
    runs,
    heads.map(({ commit }) => commit),
  );
  const targets = mergeTargets(history, refs);
  return runs.map((run) => placement(history, run, refs.get(run)?.own?.commit, targets.get(run)));
}

/** The branch that the run has been merged into, if any. */
export function mergeTarget(git: Git, state: RunState, branches: Ref[]): Ref | undefined {
  const refs = branchesOf(state, branches);
  const heads = refs.targets.map(({ commit }) => commit);
  return mergeTargets(historyOf(git, [state], heads), new Map([[state, refs]])).get(state);
}

/** Whether all that the run landed has reached `target`, by a merge, a rebase or a squash. */
export function hasWork(git: Git, state: RunState, target: string): boolean {
  return runsMergedInto(historyOf(git, [state], [target]), [state], target).length > 0;
}

function historyOf(git: Git, runs: RunState[], heads: string[]): History {
  const bases = runs.map(({ base }) => base);
  return new History(git, bases, [...runs.flatMap(commitsOf), ...heads]);
}

/** For each run that is merged, the first of its targets that has its work. */
function mergeTargets(history: History, refs: Map<RunState, RunBranches>): Map<RunState, Ref> {
  const found = new Map<RunState, Ref>();
  const most = Math.max(...[...refs.values()].map(({ targets }) => targets.length));
  for (let rank = 0; rank < most; rank++) {
    const asking = new Map<Ref, RunState[]>();
    for (const [run, { targets }] of refs) {
      const target = targets[rank];
      const isNew = targets.findIndex(({ commit }) => commit === target?.commit) === rank;
      if (target && isNew && !found.has(run))
        asking.set(target, [...(asking.get(target) ?? []), run]);
    }
    for (const [target, runs] of asking)
      for (const run of runsMergedInto(history, runs, target.commit)) found.set(run, target);
  }
  return found;
}

function placement(history: History, run: RunState, actual?: string, target?: Ref): Placement {
  const { base, tip, landings } = run;
  // The forge's word counts too, since this clone may not have fetched the merge.
  const pull = run.pull.seen;
  const onForge = pull?.state === "merged" && pull.head === tip ? pull.base : null;
  const mergedInto = target ? shortName(target.name) : onForge;
  if (actual === tip) return { branch: "unchanged", mergedInto, lost: [] };

  const [isOnBranch, isInBase] = [history.reachableFrom(actual ?? ""), history.reachableFrom(base)];
  const isHeld = (commit: string) =>
    actual !== undefined && (commit === base || (isOnBranch(commit) && !isInBase(commit)));
  const lost = mergedInto
    ? []
    : landings.filter(({ commit, merged }) => !merged && !isHeld(commit));
  return {
    branch: !actual ? "deleted" : isHeld(tip) ? "extended" : "rewritten",
    mergedInto,
    lost,
  };
}
