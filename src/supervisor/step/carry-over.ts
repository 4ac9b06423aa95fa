import type { PromptInput } from "../../agents/prompt.ts";
import { scratchCommit } from "../../git/commits.ts";
import { applyWork } from "../../git/merge.ts";
import type { Repository } from "../../git/repository.ts";
import { changesBetween, patchBetween, treeWith, undoing } from "../../git/trees.ts";
import type { Work } from "../../rules/facts.ts";
import { clip, few } from "../../text/clip.ts";

const MAX_PATCH = 60_000;

/**
 * The commit that a retry starts from: `base`, with the earlier try's edits where they still apply.
 * A file that conflicts is left as `base` has it, so no worktree ever holds a conflict marker.
 */
export async function carryOver(
  repository: Repository,
  work: Work | null,
  base: string,
): Promise<{ start: string; carried: PromptInput["carried"] }> {
  if (!work || !(await repository.objects.info(work.commit))) return { start: base, carried: null };
  const merge = await applyWork(repository, work, base);
  const changes = await changesBetween(repository, base, merge.tree);
  const conflicted = new Set(merge.conflicts);
  const undone = changes.filter(({ path }) => conflicted.has(path));
  const tree =
    undone.length > 0 ? await treeWith(repository, merge.tree, undoing(undone)) : merge.tree;

  const files = changes.filter(({ path }) => !conflicted.has(path)).map(({ path }) => path);
  const patch = (paths: string[]) => patchBetween(repository, work.base, work.commit, paths);
  // If a file was renamed meanwhile, the patch has it under its old name, so show the whole patch.
  const lostPatch =
    conflicted.size > 0 ? (await patch(merge.conflicts.slice(0, 200))) || (await patch([])) : "";
  return {
    start:
      files.length > 0 ? await scratchCommit(repository, tree, base, "The last try's edits") : base,
    carried: {
      files: few(files, 50),
      conflicts: few(merge.conflicts, 50),
      lostPatch: clip(lostPatch, MAX_PATCH),
    },
  };
}
