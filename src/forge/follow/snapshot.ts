// The pull request at one moment: all that `nextMove` needs to know besides the run's own state.
import type { PullStatus } from "../../rules/pull.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import type { CiCheck, Comment, PullRequest } from "../forge.ts";

export interface Snapshot {
  pull: PullRequest;
  /** The tip of the branch on the remote. Git says this, since the forge can lag behind a push. */
  head: string;
  /**
   * `added` means that others have pushed commits which the run's branch lacks, and `rewritten`
   * that they have removed commits which proctor pushed.
   */
  byOthers: "nothing" | "added" | "rewritten";
  /** Whether the run's branch conflicts with the pull request's base. */
  hasConflict: boolean;
  /** The checks on `head`, without proctor's own status. */
  checks: CiCheck[];
  /** The posts of proctor and of people who may push, oldest first. Nobody else's are kept. */
  comments: Comment[];
}

export function pullStatusOf({ pull, head, hasConflict, checks, comments }: Snapshot): PullStatus {
  const { number, url, state, base } = pull;
  const has = (wanted: CiCheck["state"]) => checks.some((check) => check.state === wanted);
  const ci = (["failed", "pending", "passed"] as const).find(has) ?? null;
  const failedChecks = checks
    .filter((check) => check.state === "failed")
    .map(({ name }) => oneLine(printable(name), 100))
    .sort();
  // A reviewer's latest verdict stands until they give another, or it is dismissed.
  const verdicts = new Map(
    comments.flatMap((one) =>
      one.kind === "review" && one.verdict !== "commented" ? [[one.author, one.verdict]] : [],
    ),
  );
  const given = new Set(verdicts.values());
  const review = (["changes-requested", "approved"] as const).find((one) => given.has(one)) ?? null;
  return { number, url, state, base, head, ci, failedChecks, review, hasConflict };
}
