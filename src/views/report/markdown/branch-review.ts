// The part of a run's Markdown report that says what the review of the whole branch found.
import type { RunReport } from "../../../queries/report.ts";
import { branchReviewText, outcomeText } from "../../../rules/branch-review.ts";
import { codeBlock, codeSpan } from "./escape.ts";
import { fitWithin, paragraphs } from "./parts.ts";

export function branchReviewSection({ branchReview, tip }: RunReport, maxBytes: number): string {
  if (!branchReview) return "";
  const { reviewer, summary, findings } = branchReview;
  // The open findings come first, so that they are the last to be left out.
  const items = findings
    .toSorted((a, b) => Number(b.outcome === "open") - Number(a.outcome === "open"))
    .map((finding) =>
      paragraphs(
        `- ${codeSpan(finding.title)} (${outcomeText(finding)})`,
        finding.outcome === "open" && codeBlock(finding.text, 600),
      ),
    );
  const parts = [
    branchReviewText({ ...branchReview, reviewer: codeSpan(reviewer) }, tip),
    ...items,
    ...(summary ? [`The reviewer says:\n\n${codeBlock(summary, 600)}`] : []),
  ];
  return `### Branch review\n\n${fitWithin(maxBytes, parts, "\n\n")}`;
}
