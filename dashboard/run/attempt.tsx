// One attempt at a step: its output, diff and prompt, and the agent's claims beside proctor's
// checks.
import { useState } from "react";
import type { AttemptDetail, StepDetail } from "../../src/queries/step.ts";
import { formatCost } from "../../src/text/cost.ts";
import { formatDuration } from "../../src/text/duration.ts";
import { api } from "../data/api.ts";
import { Log } from "../log/log.tsx";
import { Diff } from "../parts/excerpts.tsx";
import { Elapsed, formatDateTime, formatSpend } from "../parts/format.tsx";
import { DescriptionList, numbered, Panel, Prose, SegmentedControl } from "../parts/layout.tsx";
import { Pill, StatusIcon } from "../parts/status.tsx";
import { outcomeOf } from "./timeline.tsx";

type AttemptTab = "output" | "diff" | "prompt";

export function Attempts({ run, step, first }: { run: string; step: StepDetail; first?: number }) {
  // The latest attempt is shown until the user picks one.
  const [chosen, setChosen] = useState(first);
  const [view, setView] = useState<AttemptTab>("output");
  const attempt = step.tries.find(({ number }) => number === chosen) ?? step.tries.at(-1);
  if (!attempt)
    return (
      <Panel title="Attempts">
        <p className="quiet">
          No agent has been given this step. Its prompt, output and diff will appear here.
        </p>
      </Panel>
    );

  const isUnderWay = (one: AttemptDetail) =>
    one === step.tries.at(-1) && (step.state === "working" || step.state === "submitted");
  // A run that crashed never recorded when its attempts ended, so their last known time is used.
  const endOf = (one: AttemptDetail) =>
    one.endedAt ?? (isUnderWay(one) ? null : (one.returnedAt ?? one.startedAt));
  const outcomeOfAttempt = (one: AttemptDetail) => outcomeOf({ ...one, endedAt: endOf(one) });
  const [variant, outcomeText] = outcomeOfAttempt(attempt);
  const isAtWork = isUnderWay(attempt) && attempt.returnedAt === null;
  const url = api.run(run, view, { step: step.id, attempt: String(attempt.number) });
  const picker = step.tries.length > 1 && (
    <SegmentedControl
      label="Attempt"
      value={attempt.number}
      onChange={setChosen}
      options={step.tries.map((one) => [
        one.number,
        <>
          <StatusIcon variant={outcomeOfAttempt(one)[0]} /> {one.number}
        </>,
      ])}
    />
  );

  return (
    <>
      <Panel title={`Attempt ${attempt.number}`} aside={picker}>
        <div className="buttons">
          <Pill variant={variant}>{outcomeText}</Pill>
          <span className="quiet">
            {[attempt.agent, ...attempt.models].join(" · ")} · {formatDateTime(attempt.startedAt)} ·{" "}
            <Elapsed from={attempt.startedAt} to={endOf(attempt)} />
            {formatSpend(attempt) && ` · ${formatSpend(attempt)}`}
          </span>
        </div>
        {attempt.reason && <Prose>{attempt.reason}</Prose>}
        {attempt.detail && <pre className="code short">{attempt.detail}</pre>}
        <SegmentedControl<AttemptTab>
          label="Show"
          value={view}
          onChange={setView}
          options={[
            ["output", "Output"],
            ["diff", "Diff"],
            ["prompt", "Prompt"],
          ]}
        />
        {view !== "diff" && (
          <Log
            key={url}
            run={run}
            step={step.id}
            attempt={attempt.number}
            name={view}
            growing={isAtWork}
          />
        )}
        {view === "diff" &&
          (isAtWork ? (
            <p className="quiet">The diff appears when the agent has ended.</p>
          ) : (
            <Diff key={attempt.outcome} url={url} />
          ))}
      </Panel>
      <div className="halves">
        <Claimed claimed={attempt.claimed} />
        <Panel title="Measured" aside={<span className="quiet">by proctor</span>}>
          {attempt.measured.length > 0 ? (
            <Checks results={attempt.measured} />
          ) : (
            <p className="quiet">No check has run on this attempt.</p>
          )}
          <FlakyOutput results={attempt.measured} />
        </Panel>
      </div>
    </>
  );
}

function FlakyOutput({ results }: { results: AttemptDetail["measured"] }) {
  return numbered(results.filter(({ detail }) => detail)).map(([place, { check, detail }]) => (
    <div key={place} className="stack">
      <Prose>{`When \`${check}\` failed, it printed:`}</Prose>
      <pre className="code short">{detail}</pre>
    </div>
  ));
}

function Claimed({ claimed: { cost_usd: cost, ...said } }: Pick<AttemptDetail, "claimed">) {
  const claims = Object.entries({
    ...said,
    ...(cost !== undefined && { cost: formatCost(cost) }),
  }).map(([name, value]): [string, string] => [name.replace("_", " "), [value].flat().join("\n")]);
  return (
    <Panel
      title="Claimed"
      aside={<span className="quiet">by the agent, and proof of nothing</span>}
    >
      {claims.length > 0 ? (
        <DescriptionList of={claims} />
      ) : (
        <p className="quiet">The agent made no report.</p>
      )}
    </Panel>
  );
}

interface CheckRow
  extends Pick<AttemptDetail["measured"][number], "check" | "passed" | "exitCode" | "durationMs"> {
  flaky?: boolean;
}

export function Checks({ results }: { results: CheckRow[] }) {
  return (
    <ul className="rows">
      {numbered(results).map(([place, { check, passed, exitCode, durationMs, flaky }]) => (
        <li key={place}>
          <StatusIcon variant={passed ? "passed" : "failed"} />
          <code>{check}</code>
          <span className="quiet">
            {passed ? "passed" : exitCode ? `failed, exit ${exitCode}` : "failed"}
            {flaky && ", flaky"} · {formatDuration(durationMs)}
          </span>
        </li>
      ))}
    </ul>
  );
}
