// What the reviewer found when it read the whole branch.
import type { RunDetail } from "../../src/queries/run.ts";
import { branchReviewText, outcomeText } from "../../src/rules/branch-review.ts";
import { numbered, Panel, Prose } from "../parts/layout.tsx";
import { to } from "../routes.ts";

export function BranchReview({ run: { run, branchReview, tip } }: { run: RunDetail }) {
  if (!branchReview) return null;
  const { summary, findings } = branchReview;
  return (
    <Panel
      title="Branch review"
      aside={<span className="quiet">{branchReviewText(branchReview, tip)}</span>}
    >
      {summary && <Prose>{`The reviewer says: ${summary}`}</Prose>}
      {numbered(findings).map(([place, finding]) => (
        <div
          key={place}
          className={finding.outcome === "open" ? "callout input-required" : "callout pending"}
        >
          <h3>
            {finding.title}{" "}
            {finding.step ? (
              <a className="quiet" href={to.step(run, finding.step)}>
                {outcomeText(finding)}
              </a>
            ) : (
              <span className="quiet">{outcomeText(finding)}</span>
            )}
          </h3>
          {finding.text !== finding.title && <Prose>{finding.text}</Prose>}
        </div>
      ))}
    </Panel>
  );
}
