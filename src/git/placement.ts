// Finds where a run's work is now. Between runs, people move, delete and merge its branch, and no
// fact records that. These functions are synchronous because the views that call them are.
import { changedSomething, type RunState } from "../rules/state.ts";
import type { Placement } from "../rules/status.ts";
import type { Git } from "./git.ts";

/** How many commits are tried as the squash of a run, where no message names the run. */
const MAX_SQUASH_CANDIDATES = 40;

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
  return linesOf(git, ["for-each-ref", format, "refs/heads", "refs/remotes"]).map((line) => {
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
  return branches.find((ref) => ref.name === name && ref !== local);
}

export function placementOf(git: Git, state: RunState, branches = readBranches(git)): Placement {
  const { base, tip, landings } = state;
  const actual = branches.find(({ name }) => name === `refs/heads/${state.branch}`)?.commit;
  const target = mergeTarget(git, state, branches);
  // The forge's word counts too, since this clone may not have fetched the merge.
  const pull = state.pull.seen;
  const onForge = pull?.state === "merged" && pull.head === tip ? pull.base : null;
  const mergedInto = target ? shortName(target.name) : onForge;
  if (actual === tip) return { branch: "unchanged", mergedInto, lost: [] };

  const held = new Set(
    actual
      ? [base, ...linesOf(git, ["rev-list", "--ignore-missing", actual, `^${base}`, "--"])]
      : [],
  );
  const lost = mergedInto
    ? []
    : landings.filter(({ commit, merged }) => !merged && !held.has(commit));
  return {
    branch: !actual ? "deleted" : held.has(tip) ? "extended" : "rewritten",
    mergedInto,
    lost,
  };
}

/**
 * The branch that the run has been merged into, if any: the one that it started from, the one that
 * `proctor merge` was used on, or the upstream of either. If the starting branch is unknown or
 * gone, the checked-out branch is used instead.
 */
export function mergeTarget(git: Git, state: RunState, branches: Ref[]): Ref | undefined {
  const own = `refs/heads/${state.branch}`;
  const local =
    branches.find(({ name }) => name === state.baseBranch) ??
    branches.find((ref) => ref.checkedOut);
  const chosen = branches.find(({ name }) => name === state.merging?.into);
  return [...new Set([local, chosen])]
    .flatMap((ref) =>
      ref && ref.name !== own ? [ref, upstreamOf(ref, branches) ?? []].flat() : [],
    )
    .find((ref) => hasWork(git, state, ref.commit));
}

/** Whether all that the run landed has reached `target`, by a merge, a rebase or a squash. */
export function hasWork(git: Git, state: RunState, target: string): boolean {
  const { base, tip, merging } = state;
  const runGit = (...args: string[]) => git.runSync(args, undefined, [1, 128]);
  const isAncestor = (commit: string) => runGit("merge-base", commit, target) === commit;
  if (merging?.tip === tip && isAncestor(merging.commit)) return true;
  const work = state.landings.filter(changedSomething);
  if (work.length === 0) return false;
  const open = work.filter(({ merged }) => !merged);
  // Work that was merged earlier has become part of the run's base commit.
  if (open.length === 0) return isAncestor(base);
  if (target === base) return false;
  if (isAncestor(tip)) return true;

  // Look for the receipts (the Proctor-* trailers) in commit messages. They survive a rebase, and a
  // squash usually quotes them, even one whose conflicts were resolved by hand.
  const range = ["--ignore-missing", target, `^${base}`, "--"];
  const messages = runGit(
    "log",
    "--no-show-signature",
    "--format=%B",
    "-F",
    `--grep=Proctor-Run: ${state.id}`,
    ...range,
  );
  const quoted = `${messages.replace(/\s+/g, " ")} `;
  const isQuoted = ({ step, attempt }: (typeof open)[number]) =>
    quoted.includes(`Proctor-Run: ${state.id} Proctor-Step: ${step} Proctor-Attempt: ${attempt} `);
  if (open.every(isQuoted) || quoted.includes(`Proctor-Merged: ${tip} `)) return true;

  // Last, look for a squash with no receipts: a commit into which merging the run's tip would
  // change nothing. Only commits by which every one of the run's files had been changed can
  // qualify.
  const files = new Set(
    runGit("diff-tree", "-r", "-z", "--name-only", base, tip).split("\0").filter(Boolean),
  );
  const untouched = new Set(files);
  const listing = [
    "--no-show-signature",
    "--first-parent",
    "-m",
    "--reverse",
    "--no-renames",
    "--name-only",
    "-z",
  ];
  const possibleSquashes = runGit("log", ...listing, "--format=%x01%H %T", ...range)
    .split("\x01")
    .flatMap((entry) => {
      const [header = "", ...paths] = entry.split(/\0\n?/);
      for (const path of paths) untouched.delete(path);
      return untouched.size === 0 && paths.some((path) => files.has(path))
        ? [header.split(" ")]
        : [];
    });
  return possibleSquashes
    .slice(0, MAX_SQUASH_CANDIDATES)
    .some(
      ([commit = "", tree]) =>
        runGit("merge-tree", "--write-tree", "--name-only", commit, tip) === tree,
    );
}

function linesOf(git: Git, args: string[]): string[] {
  return git.runSync(args).split("\n").filter(Boolean);
}
