// Charts a run's attempts and their checks over time, with one lane for each worker.
import { useState } from "react";
import type { RunDetail } from "../../src/queries/run.ts";
import type { AttemptSpan } from "../../src/queries/timeline.ts";
import { formatDuration } from "../../src/text/duration.ts";
import { formatAxisTime, useNow } from "../parts/format.tsx";
import { numbered, Panel, SegmentedControl } from "../parts/layout.tsx";
import { StatusIcon, type Variant } from "../parts/status.tsx";
import { to } from "../routes.ts";
import { timeScale } from "./time-scale.ts";

const PAGE_SIZE = 100;
const ZOOMS = [1, 4, 16];

const OUTCOMES: Record<NonNullable<AttemptSpan["outcome"]>, Variant> = {
  landed: "passed",
  refused: "failed",
  asked: "input-required",
  held: "input-required",
  dropped: "canceled",
};

export function outcomeOf({
  outcome,
  returnedAt,
  endedAt,
}: Pick<AttemptSpan, "outcome" | "returnedAt" | "endedAt">): [Variant, string] {
  if (outcome) return [OUTCOMES[outcome], outcome];
  if (endedAt !== null) return ["canceled", "interrupted"];
  return ["working", returnedAt === null ? "at work" : "being checked"];
}

export function Timeline({ run }: { run: RunDetail }) {
  const [zoom, setZoom] = useState(1);
  // The index at which the visible page of attempts ends, or null to show the latest.
  const [until, setUntil] = useState<number | null>(null);
  const total = run.timeline.length;
  const last = until ?? total;
  const spans = run.timeline.slice(Math.max(0, last - PAGE_SIZE), last);
  const now = useNow(spans.findLast(({ endedAt }) => endedAt === null)?.startedAt ?? null);
  if (total === 0)
    return (
      <Panel title="Timeline">
        <p className="quiet">Attempts and their checks appear here once an agent starts.</p>
      </Panel>
    );

  const { length, placeOf, timeAt } = timeScale(
    spans.map(({ startedAt, endedAt }) => [startedAt, endedAt ?? now]),
  );
  const percent = (ms: number) => `${(100 * Math.max(0, ms)) / length}%`;
  const extent = (from: number, end: number) => ({
    left: percent(placeOf(from)),
    width: percent(placeOf(end) - placeOf(from)),
  });
  const inPlan = new Set(run.steps.map(({ id }) => id));
  const workers = [...new Set(spans.map(({ worker }) => worker))].sort((a, b) => a - b);
  const ticks = Array.from({ length: 2 * zoom + 1 }, (_, index) =>
    timeAt((length * index) / (2 * zoom)),
  );

  const aside = (
    <div className="buttons">
      <ul className="legend">
        <li>
          <i className="key attempt-key" /> agent
        </li>
        <li>
          <i className="key check passed" /> check passed
        </li>
        <li>
          <i className="key check failed" /> failed
        </li>
      </ul>
      <SegmentedControl
        label="Zoom"
        options={ZOOMS.map((one) => [one, `${one}×`])}
        value={zoom}
        onChange={setZoom}
      />
    </div>
  );
  return (
    <Panel title="Timeline" aside={aside}>
      <div className="timeline">
        <div className="lane-names" aria-hidden="true">
          {workers.map((worker) => (
            <span key={worker}>Worker {worker}</span>
          ))}
        </div>
        <div className="lanes">
          <div style={{ width: `${zoom * 100}%` }}>
            {workers.map((worker) => (
              <div key={worker} className="lane">
                {spans
                  .filter((span) => span.worker === worker)
                  .map((span) => (
                    <Attempt
                      key={`${span.step} ${span.attempt}`}
                      {...{ run: run.run, span, now, extent }}
                      isInPlan={inPlan.has(span.step)}
                    />
                  ))}
              </div>
            ))}
            <div className="axis">
              {numbered(ticks).map(([place, at]) => (
                <span key={place}>{formatAxisTime(at, (timeAt(length) - timeAt(0)) / zoom)}</span>
              ))}
            </div>
          </div>
        </div>
      </div>
      {total > PAGE_SIZE && (
        <div className="buttons">
          <button
            type="button"
            disabled={last <= PAGE_SIZE}
            onClick={() => setUntil(Math.max(PAGE_SIZE, last - PAGE_SIZE))}
          >
            Earlier
          </button>
          <button
            type="button"
            disabled={until === null}
            onClick={() => setUntil(last + PAGE_SIZE < total ? last + PAGE_SIZE : null)}
          >
            Later
          </button>
          <span className="quiet">
            Attempts {last - spans.length + 1} to {last} of {total}
          </span>
        </div>
      )}
    </Panel>
  );
}

interface AttemptProps {
  run: string;
  span: AttemptSpan;
  now: number;
  /** A step that has left the plan has no page to link to. */
  isInPlan: boolean;
  extent: (from: number, end: number) => { left: string; width: string };
}

/** Tab skips it: keyboard users reach an attempt from its step's page. */
function Attempt({ run, span, now, isInPlan, extent }: AttemptProps) {
  const [variant, outcomeText] = outcomeOf(span);
  const returnedAt = span.returnedAt ?? now;
  const title = `${span.step}${isInPlan ? "" : " (no longer in the plan)"}, attempt ${span.attempt} by ${span.agent}: ${outcomeText}, ${formatDuration(Math.max(0, returnedAt - span.startedAt))}`;
  return (
    <>
      <a
        className={`attempt ${variant}`}
        href={isInPlan ? to.attempt(run, span.step, span.attempt) : undefined}
        tabIndex={-1}
        title={title}
        aria-label={isInPlan ? title : undefined}
        style={extent(span.startedAt, returnedAt)}
      >
        <StatusIcon variant={variant} />
        <span>{span.step}</span>
      </a>
      <i className="verifying" style={extent(returnedAt, span.endedAt ?? now)} />
      {numbered(span.checks).map(([place, { check, passed, startedAt, durationMs }]) => (
        <i
          key={place}
          className={passed ? "check passed" : "check failed"}
          title={
            `${span.step}: ${check} ${passed ? "passed" : "failed"} ` +
            `in ${formatDuration(durationMs)}`
          }
          style={extent(startedAt, startedAt + durationMs)}
        />
      ))}
    </>
  );
}
