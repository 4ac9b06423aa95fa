// Charts a run's cumulative cost, or its token count, over time.
import type { RunDetail } from "../../src/queries/run.ts";
import { grouped } from "../../src/text/clip.ts";
import { formatCost } from "../../src/text/cost.ts";
import { Chart } from "../parts/chart.tsx";
import { formatAxisTime, formatSpend } from "../parts/format.tsx";
import { Panel } from "../parts/layout.tsx";

export function Spend({ run }: { run: RunDetail }) {
  const { spend, startedAt } = run;
  const last = spend.at(-1);
  const unit = run.costUsd === null ? "tokens" : "costUsd";
  if (!last)
    return (
      <Panel title="Spend">
        <p className="quiet">No agent has reported a cost or a token count.</p>
      </Panel>
    );
  const end = Math.max(last.at, run.updatedAt, startedAt + 1);
  return (
    <Panel title={unit === "tokens" ? "Spend, in tokens" : "Spend"}>
      <Chart
        label={`Spend over time, rising to ${formatSpend(run)}`}
        height={140}
        xTicks={[startedAt, end].map((at) => [at, formatAxisTime(at, end - startedAt)])}
        values={[0, last[unit]]}
        yText={unit === "tokens" ? grouped : formatCost}
      >
        {(x, y) => {
          const stairs = spend
            .map((point) => `H${x(point.at).toFixed(1)}V${y(point[unit]).toFixed(1)}`)
            .join("");
          const line = `M${x(startedAt)} ${y(0)}${stairs}H${x(end)}`;
          return (
            <g className="mine">
              <path className="area" d={`${line}V${y(0)}Z`} />
              <path className="line" d={line} />
            </g>
          );
        }}
      </Chart>
    </Panel>
  );
}
