import { logIgnored } from "../debug.ts";
import { mergeCommits } from "./merge.ts";
import { readBranches, shortName, upstreamOf } from "./placement.ts";
import type { Repository } from "./repository.ts";

/** What would happen if the user merged a run's branch into their checkout. */
export interface MergePreview {
  /**
   * The name of the user's branch, or HEAD; or the branch's upstream, where that has been fetched
   * and is ahead.
   */
  into: string;
  /** The commit that the run's branch is at. */
  tip: string;
  /** The number of commits that only the run's branch has. */
  ahead: number;
  /** The number of commits that only the user's branch has. */
  behind: number;
  conflicts: string[];
}

/**
 * Compares `branch` with the user's checkout. Null if they cannot be compared, as when they share
 * no history.
 */
export async function previewMerge(
  repository: Repository,
  branch: string,
): Promise<MergePreview | null> {
  const { git } = repository;
  try {
    const branches = readBranches(git);
    const tip = branches.find(({ name }) => name === branch)?.commit;
    if (!tip) return null;
    const local = branches.find(({ checkedOut }) => checkedOut);
    const upstream = local && upstreamOf(local, branches);
    const isAhead =
      upstream && (await git.text(["rev-list", "-1", upstream.commit, "^HEAD", `^${tip}`, "--"]));
    const target = (isAhead ? upstream : local)?.name ?? "HEAD";
    const counts = await git.text([
      "rev-list",
      "--left-right",
      "--count",
      `${target}...${tip}`,
      "--",
    ]);
    const [behind = 0, ahead = 0] = counts.split("\t").map(Number);
    const conflicts =
      behind > 0 && ahead > 0 ? (await mergeCommits(repository, target, tip)).conflicts : [];
    return { into: shortName(target), tip, ahead, behind, conflicts };
  } catch (error) {
    logIgnored("previewing a merge", error);
    return null;
  }
}
