// The home page: recent totals, and the list of runs.
import { useState } from "react";
import type { Overview } from "../../src/actions/overview.ts";
import type { RunSummary } from "../../src/queries/run.ts";
import { count } from "../../src/text/clip.ts";
import { dealAttentionItems } from "../deals/waiting.tsx";
import { fileName, formatDateTime, formatSpend } from "../parts/format.tsx";
import { Empty, Heading } from "../parts/layout.tsx";
import { Legend, Progress, RunPill, tallyOf } from "../parts/status.tsx";
import { PullLine } from "../review/pull.tsx";
import { to } from "../routes.ts";
import { Stats } from "../run/stats.tsx";
import { attentionItemOf } from "../run/waiting.tsx";

const DAY_MS = 86_400_000;
const PAGE_SIZE = 50;

export function HomePage({ overview: { runs, waiting, principals } }: { overview: Overview }) {
  const [shown, setShown] = useState(PAGE_SIZE);
  const needs = [...waiting.map(attentionItemOf), ...principals.flatMap(dealAttentionItems)];
  if (runs.length === 0)
    return (
      <Empty title="No runs yet">
        Start one with <code>proctor run plan.md</code>, and it appears here at once.{" "}
        {needs.length > 0 && <a href={to.inbox}>Your inbox has {count(needs.length, "item")}.</a>}
      </Empty>
    );
  const recent = runs.filter(
    ({ state, updatedAt }) => state === "running" || Date.now() - updatedAt < DAY_MS,
  );
  const about =
    recent.length > 0
      ? `Totals of ${count(recent.length, "run")} in the last 24 hours`
      : "Totals of the latest run";
  return (
    <>
      <Heading title="Runs" about={about} />
      <Stats runs={recent.length > 0 ? recent : runs.slice(0, 1)} needs={needs} />
      <ul className="panel list">
        {runs.slice(0, shown).map((run) => (
          <Row key={run.run} run={run} />
        ))}
      </ul>
      {runs.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE_SIZE)}>
          Show older runs
        </button>
      )}
    </>
  );
}

function Row({ run }: { run: RunSummary }) {
  return (
    <li>
      <a href={to.run(run.run)}>
        <div>
          <b>
            {run.project} / {fileName(run.plan)}
          </b>
          <p className="quiet">{formatDateTime(run.startedAt)}</p>
          <PullLine run={run} />
        </div>
        <div className="stack">
          <Progress tally={tallyOf(run)} />
          <Legend tally={tallyOf(run)} />
        </div>
        <span>{formatSpend(run)}</span>
        <RunPill run={run} />
      </a>
    </li>
  );
}
