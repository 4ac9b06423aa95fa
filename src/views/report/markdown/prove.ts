// Renders the result of `proctor prove` as Markdown, for the summary page of a CI job.
import type { BranchProof } from "../../../actions/prove.ts";
import { proveFindings, proveHeadline } from "../../prove.ts";
import { codeBlock, codeSpan } from "./escape.ts";
import { fitWithin, MARKS, paragraphs } from "./parts.ts";

export function markdownProve(result: BranchProof, maxBytes: number): string {
  const marks = { proved: MARKS.completed, review: MARKS["input-required"], failed: MARKS.failed };
  const findings = proveFindings(result).map((text) => `- ${codeSpan(text, 1000)}`);
  return `${paragraphs(
    `## ${marks[result.outcome]} ${proveHeadline(result)}`,
    fitWithin(maxBytes / 2, findings, "\n"),
    result.refusal?.detail ? codeBlock(result.refusal.detail, 2000) : null,
  )}\n`;
}
