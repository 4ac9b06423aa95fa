// The page of one run: its totals, plan graph, timeline, spend, workers and merge queue.
import type { RunDetail } from "../../src/queries/run.ts";
import type { AttemptSpan } from "../../src/queries/timeline.ts";
import { REPLACED } from "../../src/rules/wording.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { Elapsed, formatDateTime } from "../parts/format.tsx";
import { Await, DescriptionList, Heading, numbered, Panel, Prose } from "../parts/layout.tsx";
import { RunPill, StatusIcon } from "../parts/status.tsx";
import { PullRequest } from "../review/pull.tsx";
import { ResumeButton } from "../review/resume.tsx";
import { to } from "../routes.ts";
import { CancelRun } from "../run/acts.tsx";
import { BranchReview } from "../run/branch-review.tsx";
import { Graph } from "../run/graph.tsx";
import { attentionItems } from "../run/needs.tsx";
import { Spend } from "../run/spend.tsx";
import { Stats } from "../run/stats.tsx";
import { Said, TellForm } from "../run/tell.tsx";
import { Timeline } from "../run/timeline.tsx";

export function RunPage({ id }: { id: string }) {
  const loaded = useData<RunDetail>(api.run(id, "detail"));
  return <Await loaded={loaded}>{(run) => <Run run={run} />}</Await>;
}

function Run({ run }: { run: RunDetail }) {
  const isRunning = run.state === "running";
  const isOver = run.state === "completed" || run.state === "canceled" || run.replaced;
  const canResume = !isRunning && run.state !== "completed" && !run.replaced;
  const about = (
    <>
      <code>{run.branch}</code> · started {formatDateTime(run.startedAt)} ·{" "}
      {isRunning ? "up" : "ran"} for{" "}
      <Elapsed from={run.updatedAt - run.upMs} to={isRunning ? null : run.updatedAt} />
    </>
  );
  return (
    <>
      <Heading
        breadcrumbs={[[run.project, to.home]]}
        title={run.plan}
        status={<RunPill run={run} />}
        about={about}
      >
        <a className="button primary" href={to.review(run.run)}>
          Review changes
        </a>
        {canResume && run.command && <ResumeButton {...run} />}
        {!isOver && <CancelRun run={run.run} version={run.version} />}
      </Heading>
      {run.replaced && <Prose callout="pending">{REPLACED}</Prose>}
      {run.reason && (
        <Prose callout={run.state === "failed" || run.hadFailed ? "failed" : "pending"}>
          {run.reason}
        </Prose>
      )}
      {run.warnings.length > 0 && (
        <section className="callout input-required warnings" aria-label="Warnings">
          {numbered(run.warnings).map(([place, warning]) => (
            <Prose key={place}>{warning}</Prose>
          ))}
        </section>
      )}
      <PullRequest run={run} />
      <Stats runs={[run]} needs={attentionItems(run.needs)} />
      <Graph run={run} />
      <BranchReview run={run} />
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
              ["Command", run.command && <code>{run.command}</code>],
              ["Checks", run.checks.length > 0 && <code>{run.checks.join("\n")}</code>],
              [
                "Final checks",
                run.finalChecks.length > 0 && <code>{run.finalChecks.join("\n")}</code>,
              ],
            ]}
          />
        </Panel>
        {(!isOver || run.corrections.length > 0) && (
          <Panel title="Correct the run">
            <Said corrections={run.corrections} />
            {!isOver && <TellForm run={run.run} version={run.version} />}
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
