// Keeps a doubt pointing at its line when other steps' work shifts that line in the merge.
import type { Repository } from "../../git/repository.ts";
import type { Doubt } from "../../rules/verification.ts";
import type { StagedCommit } from "../candidate.ts";
import { type Hunk, readChanges } from "../source-changes.ts";

/** Renumbers doubts about the agent's work, so that they fit the commit that would land. */
export function withMergedLines(
  repository: Repository,
  { candidate, changes }: StagedCommit,
  doubts: Doubt[],
): Promise<Doubt[]> {
  const renumbered = doubts.map(async (doubt) => {
    const [before, after] = [candidate.changes, changes].map(
      (list) => list.find(({ path }) => path === doubt.file)?.[sideOf(doubt)],
    );
    if (!before || !after || before.id === after.id) return doubt;
    const [merge] = await readChanges(repository, [{ path: doubt.file, before, after }]);
    return { ...doubt, line: shiftedLine(doubt.line, merge?.hunks ?? []) };
  });
  return Promise.all(renumbered);
}

/** The version of the file in which a doubt's line is counted. */
export function sideOf({ kind }: Doubt): "before" | "after" {
  return kind === "deleted-code" ? "before" : "after";
}

/** Where a line is once `hunks` have been applied to its file. */
export function shiftedLine(line: number, hunks: Hunk[]): number {
  // A hunk that removes nothing inserts its lines after `oldStart`.
  const above = hunks.filter(({ oldStart, oldLines }) => oldStart + Math.max(oldLines, 1) <= line);
  return above.reduce((at, { oldLines, newLines }) => at + newLines - oldLines, line);
}
