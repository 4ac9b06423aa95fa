// The page of one run: its totals, plan graph, timeline, spend, workers and merge queue.
import type { Waiting } from "../../src/queries/inbox.ts";
import type { RunDetail } from "../../src/queries/run.ts";
import type { AttemptSpan } from "../../src/queries/timeline.ts";
import { steer } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { Elapsed, fileName, formatDateTime } from "../parts/format.tsx";
import { ActionButton } from "../parts/forms.tsx";
import { Await, DescriptionList, Heading, Panel, Prose } from "../parts/layout.tsx";
import { RunPill, StatusIcon } from "../parts/status.tsx";
import { PullRequest } from "../review/pull.tsx";
import { to } from "../routes.ts";
import { Graph } from "../run/graph.tsx";
import { Spend } from "../run/spend.tsx";
import { Stats } from "../run/stats.tsx";
import { TellForm } from "../run/tell.tsx";
import { Timeline } from "../run/timeline.tsx";
import { attentionItemOf } from "../run/waiting.tsx";

export function RunPage({ id, waiting }: { id: string; waiting: Waiting[] }) {
  const loaded = useData<RunDetail>(api.run(id, "detail"));
  return <Await loaded={loaded}>{(run) => <Run run={run} waiting={waiting} />}</Await>;
}

function Run({ run, waiting }: { run: RunDetail; waiting: Waiting[] }) {
  const isRunning = run.state === "running";
  const isOver = run.state === "completed" || run.state === "canceled";
  const about = (
    <>
      <code>{run.branch}</code> · started {formatDateTime(run.startedAt)} ·{" "}
      <Elapsed from={run.startedAt} to={isRunning ? null : run.updatedAt} />
    </>
  );
  return (
    <>
      <Heading
        breadcrumbs={[[run.project, to.home]]}
        title={fileName(run.plan)}
        status={<RunPill run={run} />}
        about={about}
      >
        {!isOver && (
          <ActionButton
            confirm="Cancel the whole run? Its agents stop, and nothing more lands."
            act={() => steer(run.run, { act: "cancel", version: run.version })}
          >
            Cancel run
          </ActionButton>
        )}
      </Heading>
      {run.reason && (
        <Prose callout={run.state === "failed" ? "failed" : "pending"}>{run.reason}</Prose>
      )}
      <PullRequest run={run} />
      <Stats runs={[run]} needs={waiting.map(attentionItemOf)} />
      <Graph run={run} />
      <div className="split">
        <Timeline run={run} />
        <Spend run={run} />
      </div>
      <div className="halves">
        <Panel
          title="Workers"
          aside={
            <span className="quiet">
              {run.workers.length} at work, {run.jobs} at most
            </span>
          }
        >
          <Spans run={run.run} spans={run.workers} none="No agent is at work." />
        </Panel>
        <Panel title="Merge queue">
          <Spans run={run.run} spans={run.queue} none="No candidate waits for a verdict." />
        </Panel>
        <Panel title="Details">
          <DescriptionList
            of={[
              ["Checkout", <code key="root">{run.root}</code>],
              [
                "Commits",
                <code key="range">
                  {run.base.slice(0, 10)}..{run.tip.slice(0, 10)}
                </code>,
              ],
              ["Checks", run.checks.length > 0 && <code>{run.checks.join("\n")}</code>],
              [
                "Final checks",
                run.finalChecks.length > 0 && <code>{run.finalChecks.join("\n")}</code>,
              ],
              ["To carry on", !isRunning && !isOver && run.command && <code>{run.command}</code>],
              ["Warnings", run.warnings.join("\n")],
            ]}
          />
        </Panel>
        {!isOver && (
          <Panel title="Correct the run">
            <TellForm run={run.run} version={run.version} />
          </Panel>
        )}
      </div>
    </>
  );
}

function Spans({ run, spans, none }: { run: string; spans: AttemptSpan[]; none: string }) {
  if (spans.length === 0) return <p className="quiet">{none}</p>;
  return (
    <ul className="rows">
      {spans.map(({ step, attempt, agent, startedAt, returnedAt }) => (
        <li key={`${step} ${attempt}`}>
          <StatusIcon variant="working" />
          <a href={to.step(run, step)}>{step}</a>
          <span className="quiet">
            {agent} · attempt {attempt} · <Elapsed from={returnedAt ?? startedAt} to={null} />
          </span>
        </li>
      ))}
    </ul>
  );
}
