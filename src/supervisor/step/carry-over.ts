import type { PromptInput } from "../../agents/prompt.ts";
import { scratchCommit } from "../../git/commits.ts";
import { joinParts, mergeText, readVersions, type Versions } from "../../git/merge-text.ts";
import { changesBetween, entryOf, patchBetween, treeWith, undoing } from "../../git/trees.ts";
import type { Work } from "../../rules/facts.ts";
import type { Entry } from "../../rules/verification.ts";
import { clip, few } from "../../text/clip.ts";
import type { VerifyTools } from "../../verify/tools.ts";

const MAX_PATCH = 60_000;
const MAX_PATCHED_FILES = 200;

type MergeTools = Pick<VerifyTools, "repository" | "merger">;

/**
 * The commit that a retry starts from: `base`, with the earlier try's edits where they still apply.
 * Lines that conflict are left as `base` has them, so no worktree ever holds a conflict marker.
 */
export async function carryOver(
  tools: MergeTools,
  work: Work | null,
  base: string,
  signal: AbortSignal,
): Promise<{ start: string; carried: PromptInput["carried"] }> {
  const { repository, merger } = tools;
  if (!work || !(await repository.objects.info(work.commit))) return { start: base, carried: null };
  const merge = await merger.merge(work, base, signal);
  const conflicted = new Set(merge.conflicts);
  const byHand = merge.conflicts
    .filter((path) => !merger.isGenerated(path))
    .slice(0, MAX_PATCHED_FILES);
  const settled = await settleHunks(tools, work, base, byHand);

  const changes = await changesBetween(repository, base, merge.tree);
  const undone = undoing(changes.filter(({ path }) => conflicted.has(path)));
  const kept = new Map([...undone, ...settled.ours]);
  const tree = kept.size > 0 ? await treeWith(repository, merge.tree, kept) : merge.tree;
  const files = (await changesBetween(repository, base, tree)).map(({ path }) => path);

  const lostPatch = [
    ...merge.conflicts
      .filter((path) => merger.isGenerated(path))
      .map((path) => `# ${path} is generated. Run its package manager to bring it up to date.`),
    ...(byHand.length > 0 ? [await patchOfConflicts(tools, work, byHand, settled)] : []),
  ].join("\n");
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

/** The text files among `paths`, merged three times: with each side's version of the conflicts. */
async function settleHunks(
  { repository, merger }: MergeTools,
  work: Work,
  onto: string,
  paths: string[],
): Promise<Versions<Map<string, Entry>>> {
  const settled = { base: new Map(), ours: new Map(), theirs: new Map() };
  for (const file of await merger.sharedFiles(work, onto, (path) => paths.includes(path))) {
    const versions = await readVersions(repository, file);
    if (!versions) continue;
    const parts = await mergeText(repository, versions);
    for (const side of ["base", "ours", "theirs"] as const) {
      const text = joinParts(parts, (hunk) => hunk[side]);
      const isUnchanged = side === "ours" && text === versions.ours;
      const entry = isUnchanged
        ? file.ours
        : await entryOf(repository, file.change, versions.restore(text));
      settled[side].set(file.change.path, entry);
    }
  }
  return settled;
}

/** The part of `work` that could not be carried over: single hunks, or else a file's whole change. */
async function patchOfConflicts(
  { repository }: MergeTools,
  work: Work,
  paths: string[],
  settled: Versions<Map<string, Entry>>,
): Promise<string> {
  const from = await treeWith(repository, work.base, settled.base);
  const to = await treeWith(repository, work.commit, settled.theirs);
  // If a file was renamed meanwhile, the patch has it under its old name, so show the whole patch.
  return (await patchBetween(repository, from, to, paths)) || patchBetween(repository, from, to);
}
