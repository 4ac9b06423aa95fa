// Merges or squashes a completed run, and shows the merge's progress and result.
import { useState } from "react";
import type { RunDetail } from "../../src/queries/run.ts";
import type { MergeJob } from "../../src/serve/merges.ts";
import { count, short } from "../../src/text/clip.ts";
import { quote } from "../../src/text/shell.ts";
import {
  behindWarning,
  mendingAdvice,
  outcomeLines,
  verifyingText,
} from "../../src/views/merge.ts";
import { notice, post } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { Elapsed, formatDateTime } from "../parts/format.tsx";
import { ActionButton } from "../parts/forms.tsx";
import { Await, numbered, Prose } from "../parts/layout.tsx";

interface MergeProps {
  run: RunDetail;
  /** The commit whose change is on the screen. */
  tip: string;
  unsent: number;
}

export function Merge({ run, tip, unsent }: MergeProps) {
  const [starts, setStarts] = useState(0);
  // A new address after each start, so that the result of the merge before it is not shown again.
  const url = api.run(run.run, "merge", { starts: String(starts) });
  const { data: latest } = useData<MergeJob | null>(url, "each-second");
  // A result says nothing of a run that has changed since. That a merge came to none is still true.
  const job = latest?.result && latest.version !== run.version ? null : latest;
  const isMergeable = run.state === "completed" && !run.merged;
  const isUnderWay = job?.endedAt === null;
  const target = useData<{ into: string | null }>(
    isMergeable ? api.run(run.run, "merge/target") : null,
  );

  const button = (into: string, squash: boolean) => {
    const how = squash
      ? `Squash ${run.branch} into one commit on ${into}`
      : `Merge ${run.branch} into ${into}`;
    const left = unsent > 0 ? `\n\nYou have ${count(unsent, "unsent comment")}.` : "";
    async function start() {
      const order = { squash, tip, into, version: run.version };
      if (!(await post(api.run(run.run, "merge"), order))) return false;
      notice.set(null);
      setStarts((before) => before + 1);
      return true;
    }
    return (
      <ActionButton
        isHarmless
        primary={!squash && unsent === 0}
        confirm={`${how}, as of ${short(tip)}?\n\nThis changes the files in ${run.root}, once the merged tree has passed the run's checks.${left}`}
        act={start}
      >
        {squash ? "Squash" : "Merge"}
      </ActionButton>
    );
  };

  return (
    <>
      {isMergeable && !isUnderWay && (
        <Await loaded={target}>
          {({ into }) =>
            tip !== run.tip ? (
              <p className="quiet">To merge, first show the branch's new change.</p>
            ) : into ? (
              <div className="buttons">
                {button(into, false)}
                {button(into, true)}
                <span className="quiet">
                  into <code>{into}</code>
                </span>
              </div>
            ) : (
              <p className="quiet">To merge, check out a branch in {run.root}.</p>
            )
          }
        </Await>
      )}
      <div className="stack" role="status">
        {job && <Progress job={job} />}
      </div>
    </>
  );
}

function Progress({ job }: { job: MergeJob }) {
  const { result, error, checks, into, startedAt, endedAt } = job;
  if (endedAt === null)
    return (
      <p className="callout working">
        {checks ? verifyingText(checks, into) : `Making the merge with ${into}.`}{" "}
        <span className="quiet" aria-hidden="true">
          <Elapsed from={startedAt} to={null} />
        </span>
      </p>
    );
  const when = <p className="quiet">Asked for on {formatDateTime(startedAt)}.</p>;
  if (!result)
    return (
      <>
        <Prose callout="failed">{error ?? ""}</Prose>
        {when}
      </>
    );
  if (result.outcome !== "refused") {
    const warning = behindWarning(result);
    return (
      <>
        <Prose callout="passed">{outcomeLines(result).join("\n")}</Prose>
        {warning && <Prose callout="input-required">{warning}</Prose>}
        {when}
      </>
    );
  }
  const [command, why] = mendingAdvice(result, ` --run ${quote(result.plan)}`);
  return (
    <>
      {numbered(result.refusals).map(([place, { reason, detail }]) => (
        <div key={place} className="stack">
          <Prose callout="failed">{`Nothing was merged. ${reason}`}</Prose>
          {detail.trim() && (
            <details>
              <summary>Output</summary>
              <pre className="code short words">{detail}</pre>
            </details>
          )}
        </div>
      ))}
      <Prose>{`${why}: \`${command}\`. Then resume the run, and merge again.`}</Prose>
      {when}
    </>
  );
}
