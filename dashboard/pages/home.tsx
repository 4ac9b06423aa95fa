// The home page: recent totals, and the list of runs.

import type { Overview } from "../../src/actions/overview.ts";
import type { RunSummary } from "../../src/queries/run.ts";
import { placeOf } from "../../src/rules/wording.ts";
import { count } from "../../src/text/clip.ts";
import { runsWanted } from "../data/use-overview.ts";
import { dealAttentionItems } from "../deals/waiting.tsx";
import { formatDateTime, formatSpend } from "../parts/format.tsx";
import { Empty, Heading } from "../parts/layout.tsx";
import { Legend, Progress, RunPill, tallyOf } from "../parts/status.tsx";
import { PullLine } from "../review/pull.tsx";
import { to } from "../routes.ts";
import { attentionItems } from "../run/needs.tsx";
import { Stats } from "../run/stats.tsx";

const DAY_MS = 86_400_000;
const PAGE_SIZE = 50;

export function HomePage({ overview }: { overview: Overview }) {
  const { runs, runCount, principals } = overview;
  const needs = [...attentionItems(overview), ...principals.flatMap(dealAttentionItems)];
  if (runs.length === 0)
    return (
      <Empty title="No runs yet">
        In a repository, <code>proctor init</code> writes a sample plan. Start it with{" "}
        <code>proctor run plan.md</code>, and it appears here at once.{" "}
        {needs.length > 0 && <a href={to.inbox}>Your inbox has {count(needs.length, "item")}.</a>}
      </Empty>
    );
  const recent = runs.filter(
    ({ state, updatedAt }) => state === "running" || Date.now() - updatedAt < DAY_MS,
  );
  const which = recent.length === runs.length && runs.length < runCount ? "the latest " : "";
  return (
    <>
      {recent.length > 0 ? (
        <>
          <Heading
            title="Runs"
            about={`Totals of ${which}${count(recent.length, "run")} of the last 24 hours, with what was spent in that time`}
          />
          <Stats runs={recent} needs={needs} spent={recent.map(({ lastDay }) => lastDay)} />
        </>
      ) : (
        <>
          <Heading title="Runs" about="Totals of the latest run" />
          <Stats runs={runs.slice(0, 1)} needs={needs} />
        </>
      )}
      <ul className="panel list">
        {runs.map((run) => (
          <Row key={run.run} run={run} />
        ))}
      </ul>
      {runCount > runs.length && (
        <button type="button" onClick={() => runsWanted.set(runs.length + PAGE_SIZE)}>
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
          <b>{placeOf(run)}</b>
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
