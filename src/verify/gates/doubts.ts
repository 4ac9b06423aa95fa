import { findDoubts } from "../doubts/find-doubts.ts";
import { PASSED, type ProposalGate } from "./gate.ts";

/** Lists what looks like a shortcut, for the reviewer and for a person. It refuses nothing. */
export const doubtsGate: ProposalGate = {
  judges: "proposal",
  async judge({ tools, candidate: { step, work, changes, corrections = [] } }) {
    if (!work) return PASSED;
    const request = [step.title, step.text, ...corrections].join("\n");
    const doubts = await findDoubts(tools.repository, work.commit, changes, request);
    return doubts.length > 0 ? { passed: { doubts } } : PASSED;
  },
};
