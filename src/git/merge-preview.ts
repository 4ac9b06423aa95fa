import { mergeCommits } from "./merge.ts";
import { readBranches, upstreamOf } from "./placement.ts";
import type { Repository } from "./repository.ts";

/** How a run's branch stands to what the user has checked out. */
export interface MergePreview {
  /** Their branch's name, or HEAD; or its upstream, where that has been fetched and is ahead. */
  into: string;
  /** The commit that the run's branch is at. */
  tip: string;
  /** Commits that only the run's branch has. */
  ahead: number;
  /** Commits that only theirs has. */
  behind: number;
  conflicts: string[];
}

/** Null if the two cannot be compared, as when they share no history. */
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
    return { into: target.replace(/^refs\/(heads|remotes)\//, ""), tip, ahead, behind, conflicts };
  } catch {
    return null;
  }
}
