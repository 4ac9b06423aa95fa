// A followed pull request's CI and review state, and how long ago proctor saw them.
import { type PullStatus, pullText } from "../../src/rules/pull.ts";
import type { RunStatus } from "../../src/rules/status.ts";
import { formatDuration } from "../../src/text/duration.ts";
import { formatDateTime, useNow } from "../parts/format.tsx";
import { Pill, type Variant } from "../parts/status.tsx";

/** `proctor follow` records a look every five minutes, so one this old is not being kept up. */
const STALE_MS = 15 * 60_000;
const MINUTE_MS = 60_000;

const CI: Record<NonNullable<PullStatus["ci"]>, Variant> = {
  passed: "passed",
  failed: "failed",
  pending: "working",
};

type PullProps = { run: Pick<RunStatus, "pull" | "pullSeenAt"> };

function useAge(at = 0) {
  const ms = useNow(at) - at;
  const ago = formatDuration(ms - (ms % MINUTE_MS));
  return { text: ms < MINUTE_MS ? "seen just now" : `seen ${ago} ago`, isStale: ms > STALE_MS };
}

/** The short form, for a row of a list. */
export function PullLine({ run: { pull, pullSeenAt } }: PullProps) {
  const age = useAge(pullSeenAt);
  if (!pull) return null;
  return (
    <p className="quiet">
      {pullText(pull, { namesChecks: false })} · {age.text}
    </p>
  );
}

export function PullRequest({ run: { pull, pullSeenAt } }: PullProps) {
  const age = useAge(pullSeenAt);
  if (!pull) return null;
  const { number, url, state, base, ci, failedChecks, review, hasConflict } = pull;
  const isOpen = state === "open";
  return (
    <section className="panel" aria-label="Pull request">
      <div className="buttons">
        <h2>
          <a href={/^https?:/.test(url) ? url : undefined} target="_blank" rel="noreferrer">
            Pull request #{number} ↗
          </a>
        </h2>
        <span className="quiet">
          {state}, for <code>{base}</code>
        </span>
        {isOpen && (
          <Pill variant={ci ? CI[ci] : "pending"}>{ci ? `CI ${ci}` : "no CI result"}</Pill>
        )}
        {isOpen && ci === "failed" && <code>{failedChecks.join(", ")}</code>}
        {isOpen && (
          <Pill variant={review === "approved" ? "approved" : review ? "failed" : "pending"}>
            {review?.replace("-", " ") ?? "no verdict from reviewers"}
          </Pill>
        )}
        {isOpen && hasConflict && <Pill variant="failed">in conflict</Pill>}
        <span className="quiet" title={formatDateTime(pullSeenAt ?? 0)}>
          {age.text}
          {isOpen && age.isStale && (
            <>
              , so it may have changed; <code>proctor follow</code> keeps it up to date
            </>
          )}
        </span>
      </div>
    </section>
  );
}
