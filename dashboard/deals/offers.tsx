import type { DealView } from "@proctor/negotiation";
import { Chart } from "../parts/chart.tsx";
import { numbered, Panel } from "../parts/layout.tsx";
import { limitOn, valueText } from "./terms.tsx";

const MAX_TICKS = 8;

/** Charts both sides' offers over the turns of a deal, with one chart for each numeric term. */
export function Offers({ principal, deal }: { principal: string; deal: DealView }) {
  const entries = deal.turns.flatMap(({ terms }) => Object.entries(terms ?? {}));
  const terms = new Set(
    entries.filter(([, value]) => typeof value === "number").map(([name]) => name),
  );
  return [...terms].map((term) => <TermChart key={term} {...{ principal, deal, term }} />);
}

function TermChart({ principal, deal, term }: { principal: string; deal: DealView; term: string }) {
  const offers = numbered(deal.turns).flatMap(([turn, { by, action, terms }]) => {
    const value = (action === "accept" ? (terms ?? deal.terms) : terms)?.[term];
    return typeof value === "number" ? { turn, by, value } : [];
  });
  const { min, max, ideal } = limitOn(deal.limits, term) ?? {};
  const limits = Object.entries({ minimum: min, maximum: max, ideal }).filter(
    (entry): entry is [string, number] => typeof entry[1] === "number",
  );
  const last = Math.max(2, deal.turns.length);
  const every = Math.ceil(last / MAX_TICKS);
  const turns = Array.from({ length: last }, (_, index) => index + 1).filter(
    (turn) => turn === last || ((turn - 1) % every === 0 && turn + every <= last),
  );
  const legend = (
    <ul className="legend">
      <li>
        <i className="key dot mine" /> your agent
      </li>
      <li>
        <i className="key square theirs" /> {deal.with}
      </li>
    </ul>
  );
  return (
    <Panel title={`Offers: ${term}`} aside={legend}>
      <Chart
        label={offers.map(({ by, value }) => `${by} ${valueText(value)}`).join(", ")}
        height={240}
        xTicks={turns.map((turn) => [turn, turn === 1 ? "turn 1" : String(turn)])}
        values={[...offers.map(({ value }) => value), ...limits.map(([, value]) => value)]}
        yText={valueText}
      >
        {(x, y) => (
          <>
            {limits.map(([name, value]) => (
              <g key={name} className={`limit ${name}`}>
                <line x1={x(1)} x2={x(last)} y1={y(value)} y2={y(value)} />
                <text
                  x={name === "ideal" ? x(last) : x(1) + 10}
                  y={y(value) - 5}
                  textAnchor={name === "ideal" ? "end" : "start"}
                >
                  your {name}, {valueText(value)}
                </text>
              </g>
            ))}
            {[true, false].map((isMine) => {
              const own = offers.filter(({ by }) => (by === principal) === isMine);
              return (
                <g key={String(isMine)} className={isMine ? "mine" : "theirs"}>
                  <polyline
                    className="line"
                    points={own.map(({ turn, value }) => `${x(turn)},${y(value)}`).join(" ")}
                  />
                  {own.map(({ turn, by, value }) => (
                    <rect
                      key={turn}
                      x={x(turn) - 4}
                      y={y(value) - 4}
                      width={8}
                      height={8}
                      rx={isMine ? 4 : 0}
                    >
                      <title>{`${by}: ${valueText(value)}`}</title>
                    </rect>
                  ))}
                </g>
              );
            })}
          </>
        )}
      </Chart>
    </Panel>
  );
}
