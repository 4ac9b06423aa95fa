// The part of a run's HTML report that says what the review of the whole branch found.
import type { RunReport } from "../../../queries/report.ts";
import { branchReviewText, outcomeText } from "../../../rules/branch-review.ts";
import { excerpt } from "../wording.ts";
import { each, Prose } from "./steps.tsx";

export function BranchReview({ report: { branchReview, tip } }: { report: RunReport }) {
  if (!branchReview) return null;
  const { summary, findings } = branchReview;
  return (
    <section className="panel" id="branch-review">
      <h2>Branch review</h2>
      <dl className="facts">
        <dt>Result</dt>
        <dd>{excerpt(branchReviewText(branchReview, tip))}</dd>
        {summary && (
          <>
            <dt>The reviewer says</dt>
            <dd>
              <Prose text={summary} />
            </dd>
          </>
        )}
        {each(findings, (finding) => (
          <>
            <dt>{outcomeText(finding)}</dt>
            <dd>
              <b>{excerpt(finding.title)}</b>
              <Prose text={finding.text} />
            </dd>
          </>
        ))}
      </dl>
    </section>
  );
}
