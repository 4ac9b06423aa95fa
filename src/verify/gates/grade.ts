import { variantOf } from "../../git/commits.ts";
import type { Objects } from "../../git/objects.ts";
import { type Check, isHidden } from "../../plan/plan.ts";
import { checkId } from "../../rules/checks.ts";
import { testsThatRan } from "../../rules/test-results.ts";
import { type Grade, type ProofResult, proofOf } from "../../rules/verification.ts";
import { few } from "../../text/clip.ts";
import { passesOnlyTestsIn } from "../new-tests-only.ts";
import { without } from "../old-tests.ts";
import { puttingBack } from "../stage.ts";
import type { CommitGate, CommitInput } from "./gate.ts";

/** What one of a step's own checks shows about the step. */
interface OwnCheck {
  failedBefore: boolean;
  /** The check also passes without the tests that the step wrote or edited. */
  independent: boolean;
}

/** Refuses nothing, and works out how much the step's checks prove. */
export const gradeGate: CommitGate = {
  judges: "commit",
  async judge(input) {
    const planWide = new Set(input.tools.planChecks.map(checkId));
    const suitePassed = input.allOutcomes.some(
      ({ check, passed }) => passed && planWide.has(checkId(check)),
    );
    const own = await examineOwnChecks(input);
    const { checkedBefore } = input.candidate;
    const grade = gradeOf({ own, suitePassed, checkedBefore });
    return { passed: { grade, ...(await proofByChecks(input, own)) } };
  },
};

/** Which kind of check went from failing to passing, in this commit or the one it follows up. */
async function proofByChecks(
  { tools, staged, candidate }: CommitInput,
  own: (OwnCheck & { check: Check })[],
): Promise<ProofResult> {
  const earlier = candidate.earlierLandings?.at(-1);
  const before = earlier && candidate.checkedBefore ? proofOf(earlier) : null;
  // A file that the earlier commit left empty gave the grade, but no proof until it is written.
  const turnedGreenBefore = (check: Check) =>
    before === (isHidden(check) ? "hidden" : "check") ||
    (before === "none" && check.kind === "file");
  const proving = own
    .filter((each) => each.independent && (each.failedBefore || turnedGreenBefore(each.check)))
    .map(({ check }) => check);
  if (proving.some(isHidden)) return { proof: "hidden" };

  const blank: string[] = [];
  for (const check of proving) {
    if (check.kind === "command") return { proof: "check" };
    if (await hasContent(tools.repository.objects, `${staged.commit}:${check.path}`))
      return { proof: "check" };
    blank.push(check.path);
  }
  if (blank.length === 0) return { proof: "none" };
  const proofNote = `${few(blank, 3).join(", ")} is empty, which proves nothing; write its content.`;
  return { proof: "none", proofNote };
}

/** Whether a file holds more than white space. For a folder, whether any file in it does. */
async function hasContent(objects: Objects, name: string): Promise<boolean> {
  const object = await objects.cachedInfo(name);
  if (object?.type !== "tree") return object !== null && (await objects.text(name))?.trim() !== "";
  for (const { id } of (await objects.tree(object.id)).values())
    if (await hasContent(objects, id)) return true;
  return false;
}

export function gradeOf({
  own,
  suitePassed,
  checkedBefore,
}: {
  own: OwnCheck[];
  suitePassed: boolean;
  checkedBefore: boolean;
}): Grade {
  if (own.some(({ failedBefore, independent }) => independent && (failedBefore || checkedBefore)))
    return "checked";
  if (own.some(({ independent }) => !independent)) return "judgment";
  return own.length > 0 || suitePassed ? "suite" : "judgment";
}

async function examineOwnChecks({ tools, staged, allOutcomes, signal }: CommitInput) {
  const { repository, checks } = tools;
  const { candidate, commit, parent, inspection } = staged;
  const originals = await puttingBack(tools, parent, inspection.edits);
  const written = inspection.added.filter(({ before }) => before === null).map(({ path }) => path);
  const withOldTestsOnly = await variantOf(
    repository,
    commit,
    new Map([...originals, ...without(written)]),
  );
  const runWithOldTestsOnly = async (check: Check) => {
    const run = await checks.sample(withOldTestsOnly, check, signal);
    const after = allOutcomes.find((each) => checkId(each.check) === checkId(check));
    // A check that has lost all of its tests needs no clash with another to explain its failure.
    const hasLostItsTests =
      after && passesOnlyTestsIn(new Set(written), after) && testsThatRan(run).length === 0;
    return hasLostItsTests && run.exitCode !== null
      ? run
      : checks.expectFailure(withOldTestsOnly, check, signal);
  };
  const examined = (await candidate.baseline).map(async ({ check, passed }) => {
    // A check that passed before the step cannot depend on the step's new test files.
    const run = async () =>
      passed || written.length === 0
        ? checks.confirm(await variantOf(repository, commit, originals), check, signal)
        : runWithOldTestsOnly(check);
    const independent = check.kind === "file" || (await run()).passed;
    return { check, failedBefore: !passed && commit !== parent, independent };
  });
  return Promise.all(examined);
}
