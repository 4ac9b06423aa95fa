// Git normalises line endings when it reads a file. If a file was committed before the rule that
// normalises it, merely touching it makes it look edited. That is not the agent's work.
import path from "node:path/posix";
import type { Repository } from "../git/repository.ts";
import { changesBetween, treeWith, undoing } from "../git/trees.ts";
import type { Change } from "../rules/verification.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Takes `tree`, a snapshot of `worktree`, and puts back as in `start` each file that differs only
 * by git's normalisation.
 */
export async function withoutNormalisation(
  repository: Repository,
  worktree: Worktree,
  start: string,
  tree: string,
): Promise<string> {
  const changes = await changesBetween(repository, start, tree);
  // A step that edits .gitattributes intends the normalisation that follows, so keep it.
  if (changes.some((change) => path.basename(change.path) === ".gitattributes")) return tree;
  const edits = changes.filter(isEditOfContent);
  if (edits.length === 0) return tree;

  const input = edits.map((edit) => `${quoted(edit.path)}\n`).join("");
  const onDisk = (
    await worktree.git(["hash-object", "--no-filters", "--stdin-paths"], { input })
  ).split("\n");
  const untouched: Change[] = [];
  for (const [index, edit] of edits.entries()) {
    const storedAsItIs = onDisk[index] === edit.after?.id;
    if (storedAsItIs) continue;
    if (onDisk[index] === edit.before?.id || (await differsOnlyInLineEndings(worktree, edit)))
      untouched.push(edit);
  }
  return untouched.length > 0 ? treeWith(repository, tree, undoing(untouched)) : tree;
}

function isEditOfContent({ before, after }: Change): boolean {
  return before !== null && before.mode === after?.mode && before.mode.startsWith("100");
}

async function differsOnlyInLineEndings(
  worktree: Worktree,
  { before, after }: Change,
): Promise<boolean> {
  const diff = ["diff", "--numstat", "--no-ext-diff", "--no-textconv", "--ignore-cr-at-eol"];
  const counts = await worktree.git([...diff, `${before?.id}`, `${after?.id}`]);
  return counts === "" || counts.startsWith("0\t0\t");
}

/** Quotes a path as `git hash-object --stdin-paths` expects. */
function quoted(file: string): string {
  return `"${file.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}
