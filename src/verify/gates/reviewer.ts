import type { ReviewerAnswer } from "../candidate.ts";
import { PASSED, type ProposalGate } from "./gate.ts";

/** Lets the agent named by `--reviewer` refuse a candidate. Its consent proves nothing. */
export const reviewerGate: ProposalGate = {
  judges: "proposal",
  async judge({ candidate }) {
    if (!candidate.askReviewer) return PASSED;
    const answer = await candidate.askReviewer();
    if (answer === "unavailable") return { postponed: true };
    const reason = objectionIn(answer);
    return reason ? { refusal: { kind: "reviewer", reason, detail: "" } } : PASSED;
  },
};

/** Null only for consent, which a reviewer that crashed or cannot be understood has not given. */
function objectionIn({ report, failure }: ReviewerAnswer): string | null {
  const objection = report.blocked ?? report.question;
  if (objection) return `The reviewer refused it: ${objection}`;
  if (failure) return `The reviewer gave no verdict. ${failure.message}`;
  if (!report.unreadable) return null;
  return `The reviewer's verdict could not be read. Its report ${report.unreadable}`;
}
