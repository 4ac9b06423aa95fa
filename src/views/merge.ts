// What is said about a merge, by `proctor merge` and by the dashboard. The text is not escaped.
import type { MergeResult } from "../actions/merge/merge.ts";
import { describeResolution } from "../rules/verification.ts";
import { count, short } from "../text/clip.ts";

const AS = { "fast-forward": "by a fast-forward to", merge: "as", squash: "squashed, as" };

type Refused = Extract<MergeResult, { outcome: "refused" }>;

export function verifyingText(checks: number, into: string): string {
  return `Running ${count(checks, "check")} on the merge with ${into}.`;
}

export function outcomeLines(result: Exclude<MergeResult, Refused>): string[] {
  const { plan, branch, into } = result;
  if (result.outcome !== "merged")
    return result.outcome === "empty"
      ? [`${plan} changed nothing, so there is nothing to merge.`]
      : [`${branch} has been merged into ${into} already.`];
  const { how, commit, checks, resolved } = result;
  return [
    `Merged ${branch} into ${into}, ${AS[how]} ${short(commit)}.`,
    ...resolved.map((one) => `Proctor ${describeResolution(one)}.`),
    checks > 0 ? `That very tree passed ${count(checks, "check")}.` : "The run has no checks.",
    "The run is closed, and `proctor clean` deletes its branch.",
  ];
}

export function behindWarning(result: MergeResult): string | null {
  if (result.outcome !== "merged" || !result.behind) return null;
  const { commits, upstream } = result.behind;
  return `${result.into} is ${count(commits, "commit")} behind ${upstream}, and the work was not verified with what it lacks. Run your checks again once you have pulled.`;
}

/** The first thing to do about a refused merge. `runFlag` names the run, as in " --run PLAN". */
export function mendingAdvice(
  { into, isShared }: Refused,
  runFlag: string,
): [command: string, why: string] {
  return [
    `proctor sync ${isShared ? "--merge " : ""}--redo${runFlag}`,
    `To mend it, bring ${into} into the run. What no longer holds is reopened, and keeps its edits`,
  ];
}
