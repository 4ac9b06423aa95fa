import { checkId } from "../../rules/checks.ts";
import { type Doubt, proofGaps } from "../../rules/verification.ts";
import { changesOfStep } from "../proof/follow-up.ts";
import { type ChangeToProve, proveByTests, ruleOutProof } from "../proof/from-tests.ts";
import type { CommitGate, CommitInput, Evidence } from "./gate.ts";

const PENDING: Evidence = {
  proof: "none",
  proofNote: "Its tests have not been tried yet.",
  proofPending: true,
};

const WHAT_TO_DO =
  'Supply what is missing, or if that cannot be done, report "unprovable" and why.';

/**
 * Tries to prove a step by its own tests, unless a check has proved it. Where proof is required, it
 * refuses a step that is unproved or doubted, or marks it for a person's review.
 */
export const proofGate: CommitGate = {
  judges: "commit",
  async judge(input) {
    const { candidate, evidence } = input;
    const tested = evidence.proof === "none" ? await tryTests(input) : {};
    const doubts = [...earlierDoubts(input), ...(tested.doubts ?? [])];
    const found = { ...tested, ...(doubts.length > 0 && { doubts }) };

    const { proofPolicy } = candidate;
    if (proofPolicy !== "refuse" && proofPolicy !== "review") return { passed: found };
    const all = { ...evidence, ...found, doubts: [...(evidence.doubts ?? []), ...doubts] };
    const [gap, ...others] = proofGaps(addsFailingTests(input) ? { doubts: all.doubts } : all);
    if (!gap) return { passed: found };
    if (proofPolicy === "review") return { passed: { ...found, proofReview: "waiting" } };
    const detail = [...others, WHAT_TO_DO].join("\n");
    return { refusal: { kind: "proof", reason: `Proof is required. ${gap}`, detail } };
  },
};

/**
 * Whether the step only adds tests that come before their code. It needs no proof, since the run
 * cannot complete until those tests pass.
 */
function addsFailingTests({ tools, staged, allOutcomes }: CommitInput): boolean {
  const { inspection, changes, parent } = staged;
  const { red } = tools.suite.stateAt(parent);
  const planWide = new Set(tools.planChecks.map(checkId));
  const names = [
    ...inspection.newCases,
    ...changes.filter(({ before }) => !before).map(({ path }) => path),
  ];
  const isNew = (failure: string) => names.some((name) => name && failure.includes(name));
  return (
    inspection.testsOnly &&
    allOutcomes
      .filter(({ check, passed }) => !passed && planWide.has(checkId(check)))
      .some(({ check, failedTests }) => !red.includes(checkId(check)) || failedTests?.some(isNew))
  );
}

async function tryTests(input: CommitInput): Promise<Evidence> {
  const { tools, candidate, staged, allOutcomes, evidence, signal } = input;
  const { earlierLandings = [], proofPolicy } = candidate;
  const asked = new Set([...candidate.step.checks, ...tools.planChecks].map(checkId));
  const change: ChangeToProve = {
    commit: staged.commit,
    changes:
      earlierLandings.length > 0
        ? await changesOfStep(tools.repository, staged, earlierLandings)
        : staged.changes,
    outcomes: allOutcomes.filter(({ check }) => asked.has(checkId(check))),
    runs: tools.proofRuns - (evidence.triedTricks ? 1 : 0),
    priority: "normal",
  };
  const ruledOut = await ruleOutProof(tools, change);
  // The grade's note, such as that a file is empty, says more than that there is no test.
  if (ruledOut) return { ...ruledOut, proofNote: evidence.proofNote ?? ruledOut.proofNote };
  if (proofPolicy === "afterwards") return PENDING;
  return { proofNote: undefined, ...(await proveByTests(tools, change, signal)) };
}

/** A follow-up commit does not clear the doubts about files that it leaves alone. */
function earlierDoubts({ candidate, staged }: CommitInput): Doubt[] {
  const last = candidate.earlierLandings?.at(-1);
  if (!last || last.proofReview === "approved") return [];
  // Code that nothing runs is looked for again, in all of the step's commits.
  return (last.doubts ?? []).filter(
    ({ kind, file }) => kind !== "unrun" && !staged.changes.some(({ path }) => path === file),
  );
}
