import type { Check } from "../../plan/plan.ts";
import { oneLine, sentence } from "../../text/clip.ts";
import type { Refused, ReviewerAnswer } from "../candidate.ts";
import { describeFailure, resultOf } from "../checks.ts";
import { PASSED, type ProposalGate, type ProposalInput } from "./gate.ts";

/** Lets the agent named by `--reviewer` refuse a candidate. Its consent proves nothing. */
export const reviewerGate: ProposalGate = {
  judges: "proposal",
  async judge(input) {
    const { candidate, evidence } = input;
    if (!candidate.askReviewer) return PASSED;
    const answer = await candidate.askReviewer(evidence.doubts ?? []);
    if (answer === "unavailable") return { postponed: true };
    return (await objectionIn(answer, input)) ?? otherFaultIn(answer) ?? PASSED;
  },
};

/** The reviewer's objection, unless the check that it gave to show the fault passes. */
async function objectionIn(
  { report, commit, note }: ReviewerAnswer,
  { tools, signal }: ProposalInput,
): Promise<Refused | null> {
  if (!report.blocked) return null;
  const reason = `The reviewer refused it: ${report.blocked}`;
  if (!report.check) return refusal(reason);

  const check: Check = { kind: "command", command: report.check };
  const outcome = await tools.checks.confirm(commit, check, signal);
  if (outcome.passed) {
    note(
      `The reviewer's objection is dropped, since its check \`${oneLine(report.check)}\` passes: ${oneLine(report.blocked)}`,
    );
    return null;
  }
  return {
    refusal: {
      kind: "reviewer",
      reason: `${sentence(reason)} ${describeFailure(outcome)}, and must pass from now on.`,
      detail: outcome.output,
      results: [resultOf(outcome)],
      check: report.check,
    },
  };
}

/** Null only for consent, which a reviewer that crashed or cannot be understood has not given. */
function otherFaultIn({ report, failure }: ReviewerAnswer): Refused | null {
  if (report.question) return refusal(`The reviewer refused it: ${report.question}`);
  if (failure) return refusal(`The reviewer gave no verdict. ${failure.message}`);
  if (!report.unreadable) return null;
  return refusal(`The reviewer's verdict could not be read. Its report ${report.unreadable}`);
}

function refusal(reason: string): Refused {
  return { refusal: { kind: "reviewer", reason, detail: "" } };
}
