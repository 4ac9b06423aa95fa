// Reads and writes the files of a worktree that a person has opened.
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Git, withoutGitLocation } from "../../git/git.ts";
import type { Repository } from "../../git/repository.ts";
import type { Step } from "../../plan/plan.ts";
import { askedPaths } from "../../rules/asked-paths.ts";
import type { Checkout } from "../../rules/facts.ts";
import { type RunState, recordOf } from "../../rules/state.ts";
import { quote } from "../../text/shell.ts";
import { withoutNormalisation } from "../../worktree/normalised.ts";
import type { Snapshot } from "../../worktree/snapshot.ts";
import { Worktree } from "../../worktree/worktree.ts";

/** What the worktree holds, committed or not, by the rules that apply to an agent's work. */
export async function readFiles(
  repository: Repository,
  state: RunState,
  step: Step | undefined,
  checkout: Checkout,
): Promise<Snapshot> {
  const worktree = worktreeOf(repository, checkout);
  const asked = step ? askedPaths(state, step, recordOf(state, step.id)) : [];
  const snapshot = await worktree.snapshot(checkout.base, asked, { isPersons: true });
  const tree = await withoutNormalisation(repository, worktree, checkout.base, snapshot.tree);
  return { ...snapshot, tree };
}

/**
 * Turns the files, which `readFiles` has just read, into `tree`, as uncommitted edits to `base`.
 * Git refuses, and changes nothing, if a file that it would write has been edited meanwhile.
 */
export async function moveFiles(
  repository: Repository,
  checkout: Checkout,
  { tree, base }: Pick<Checkout, "tree" | "base">,
): Promise<void> {
  const worktree = worktreeOf(repository, checkout);
  await worktree.git(["read-tree", "-m", "-u", await worktree.git(["write-tree"]), tree]);
  if (existsSync(path.join(checkout.path, ".git")))
    await gitInside(checkout).run(["reset", "--quiet", "--mixed", base, "--"]);
}

/** Git as the person sees it in their worktree. */
export function gitInside(checkout: Checkout): Git {
  const ceiling = { GIT_CEILING_DIRECTORIES: path.dirname(checkout.path) };
  return new Git(checkout.path, { ...withoutGitLocation(process.env), ...ceiling });
}

/** The shell script that sets the worktree's ports and `[env]`. It lies beside the checkout. */
export function envFileOf(checkout: Pick<Checkout, "path">): string {
  return path.join(path.dirname(checkout.path), ".env.sh");
}

export function writeEnvFile(folder: string, variables: Record<string, string> = {}): void {
  const lines = Object.entries(variables).map(
    ([name, value]) => `export ${name}=${quote(value)}\n`,
  );
  writeFileSync(envFileOf({ path: folder }), lines.join(""), { mode: 0o600 });
}

function worktreeOf(repository: Repository, checkout: Checkout): Worktree {
  return new Worktree(repository, checkout.folder, "agent", checkout.path);
}
