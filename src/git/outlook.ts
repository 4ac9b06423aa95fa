import { mergeCommits } from "./merge.ts";
import type { Repository } from "./repository.ts";

/** How a run's branch stands to what the user has checked out. */
export interface Outlook {
  /** Their branch's name, or HEAD. */
  into: string;
  /** Commits that only the run's branch has. */
  ahead: number;
  /** Commits that only theirs has. */
  behind: number;
  conflicts: string[];
}

/** Null if the two cannot be compared, as when they share no history. */
export async function outlookOf(repository: Repository, tip: string): Promise<Outlook | null> {
  const { git } = repository;
  try {
    const [into, counts] = await Promise.all([
      git.text(["rev-parse", "--abbrev-ref", "HEAD"]),
      git.text(["rev-list", "--left-right", "--count", `HEAD...${tip}`, "--"]),
    ]);
    const [behind = 0, ahead = 0] = counts.split("\t").map(Number);
    const conflicts = behind > 0 && ahead > 0 ? (await mergeCommits(repository, "HEAD", tip)).conflicts : [];
    return { into, ahead, behind, conflicts };
  } catch {
    return null;
  }
}
