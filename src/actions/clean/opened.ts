// Removes the worktrees that `proctor open` made, once nothing in them would be lost.
import { existsSync } from "node:fs";
import path from "node:path";
import { withCheckout } from "../../context/command-context.ts";
import { logIgnored } from "../../debug.ts";
import { UserError } from "../../errors.ts";
import { type OpenedWorktree, type RunState, recordOf } from "../../rules/state.ts";
import type { Journal } from "../../store/journal.ts";
import { gitInside, readFiles } from "../takeover/files.ts";
import type { Cleaner } from "./cleaner.ts";

export async function clearOpened(cleaner: Cleaner, journal: Journal): Promise<void> {
  const { state, seq } = journal;
  const name = cleaner.nameOf(state);
  const isUnchanged = () => {
    journal.refresh();
    return journal.seq === seq;
  };
  const all = openedWorktrees(state);
  for (const { step, worktree } of all.filter(({ worktree }) => existsSync(worktree.folder))) {
    const isHeld = recordOf(state, step).takeover === worktree && !cleaner.isReplaced(state);
    const what = `the worktree opened for ${step} of ${name}`;
    if (isHeld) cleaner.say(`Kept ${what}: a person has the step.`);
    else if (await mayHoldUnsubmittedWork(journal, step, worktree))
      cleaner.say(`Kept ${what}: it may hold unsubmitted edits, in ${worktree.path}`);
    else await cleaner.remove(path.dirname(worktree.folder), what, isUnchanged);
  }
}

export function hasOpenedWorktrees(state: RunState): boolean {
  return openedWorktrees(state).some(({ worktree }) => existsSync(worktree.path));
}

function openedWorktrees({ records }: RunState) {
  return [...records].flatMap(([step, { opened }]) =>
    opened.map((worktree) => ({ step, worktree })),
  );
}

/** True unless the files are as proctor wrote them or as they were submitted, with no side work. */
async function mayHoldUnsubmittedWork(
  journal: Journal,
  step: string,
  worktree: OpenedWorktree,
): Promise<boolean> {
  const { state } = journal;
  if (!existsSync(worktree.path)) return false;
  try {
    return await withCheckout(state.root, async (repository) => {
      const { objects } = repository;
      const { tree, leftOut } = await readFiles(repository, state, journal.step(step), worktree);
      // Once a worktree has been moved onto a new tip, what proctor wrote there is a person's work.
      const saved = worktree.isMoved ? [] : [worktree.tree];
      if (
        ![...saved, ...worktree.submitted].includes(tree) ||
        leftOut.some(({ cause }) => cause !== "by-product")
      )
        return true;

      // A stash or a side branch has commits that the user's repository lacks.
      const refs = ["for-each-ref", "--no-merged=HEAD", "--format=%(objectname)"];
      for (const id of (await gitInside(worktree).text(refs)).split("\n").filter(Boolean))
        if (!(await objects.info(id))) return true;
      return false;
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    logIgnored("reading an opened worktree, which is therefore kept", error);
    return true;
  }
}
