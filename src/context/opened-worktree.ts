// A worktree from `proctor open` has a repository of its own, which no run belongs to. A command
// that is typed there means the run that the worktree was opened for.
import path from "node:path";
import type { OpenedWorktree } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import { Store } from "../store/store.ts";
import { contains } from "../worktree/sandbox/policy.ts";

const PREFIX = "open-";

/** The folder for a run's opened worktrees. It is not the run's own, which each start empties. */
export function openedFolderName(run: string): string {
  return `${PREFIX}${run}`;
}

/** The run whose opened worktree `cwd` lies in, if any. */
export function runOpenedAt(
  cwd: string,
  env: NodeJS.ProcessEnv,
): { root: string; planPath: string } | undefined {
  const ids = cwd
    .split(path.sep)
    .flatMap((name) => (name.startsWith(PREFIX) ? name.slice(PREFIX.length) : []));
  if (ids.length === 0) return undefined;
  const store = new Store(env);
  try {
    return ids.map((id) => store.run(id)).findLast(Boolean);
  } finally {
    store.close();
  }
}

/** The opened worktree of this run that `cwd` lies in, if any. */
export function worktreeAround(
  { state }: Journal,
  cwd: string,
): { step: string; worktree: OpenedWorktree } | undefined {
  for (const [step, { opened }] of state.records) {
    const worktree = opened.findLast((one) => contains(one.path, cwd));
    if (worktree) return { step, worktree };
  }
  return undefined;
}
