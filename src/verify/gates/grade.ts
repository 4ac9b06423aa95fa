import { variantOf } from "../../git/commits.ts";
import { checkId } from "../../rules/checks.ts";
import type { Grade } from "../../rules/verification.ts";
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
    return { passed: { grade: gradeOf({ own, suitePassed, checkedBefore }) } };
  },
};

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

async function examineOwnChecks({ tools, staged, signal }: CommitInput): Promise<OwnCheck[]> {
  const { repository, checks } = tools;
  const { candidate, commit, parent, inspection } = staged;
  const originals = await puttingBack(tools, parent, inspection.edits);
  const written = inspection.added.filter(({ before }) => before === null).map(({ path }) => path);
  const withOldTestsOnly = await variantOf(
    repository,
    commit,
    new Map([...originals, ...without(written)]),
  );
  const examined = (await candidate.baseline).map(async ({ check, passed }) => {
    // A check that passed before the step cannot depend on the step's new test files.
    const run = async () =>
      passed || written.length === 0
        ? checks.confirm(await variantOf(repository, commit, originals), check, signal)
        : checks.expectFailure(withOldTestsOnly, check, signal);
    const independent = check.kind === "file" || (await run()).passed;
    return { failedBefore: !passed && commit !== parent, independent };
  });
  return Promise.all(examined);
}
