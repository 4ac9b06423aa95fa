// The three headline figures of one or more runs: steps landed, items that need a person, and cost.

import type { RunSummary } from "../../src/queries/run.ts";
import type { Usage } from "../../src/rules/claims.ts";
import { otherCostText, placeOf, unpricedText } from "../../src/rules/wording.ts";
import { count, grouped } from "../../src/text/clip.ts";
import { formatSpend } from "../parts/format.tsx";
import { StatCard } from "../parts/layout.tsx";
import { Legend, Progress, type Tally, tallyOf } from "../parts/status.tsx";
import { to } from "../routes.ts";

/** A link to something that waits for a person: a question, an approval or a failure. */
export interface AttentionItem {
  key: string;
  kind: string;
  text: string;
  href: string;
  /** The repository and plan, or the counterpart, that it is from. */
  place?: string;
}

const MAX_NEEDS = 3;

interface StatsProps {
  runs: RunSummary[];
  needs: AttentionItem[];
  /** What each run has spent in the time that is shown, if that is not its whole life. */
  spent?: Usage[];
}

export function Stats({ runs, needs, spent = runs }: StatsProps) {
  const sum = (of: (run: RunSummary) => number | null | undefined) =>
    runs.reduce((total, run) => total + (of(run) ?? 0), 0);
  const known = (key: "costUsd" | "tokens") =>
    spent.some((one) => one[key] !== null)
      ? spent.reduce((total, one) => total + (one[key] ?? 0), 0)
      : null;
  const tally: Tally = {};
  for (const [variant, amount] of runs.flatMap(
    (run) => Object.entries(tallyOf(run)) as [keyof Tally, number][],
  ))
    tally[variant] = (tally[variant] ?? 0) + amount;
  const { proved, unproved, proving, broken, failed, doubts } = tally;
  const usage = { costUsd: known("costUsd"), tokens: known("tokens") };
  const unpricedAttempts = sum((run) => run.unpricedAttempts);
  const [only] = spent === runs && runs.length === 1 ? runs : [];
  const here = only && placeOf(only);

  return (
    <div className="figures">
      <StatCard
        label="Landed"
        value={
          <>
            {grouped(sum((run) => run.states.completed))}{" "}
            <small>
              of{" "}
              {count(
                sum((run) => run.total),
                "step",
              )}
            </small>
          </>
        }
      >
        <Progress tally={tally} />
        <Legend tally={{ proved, unproved, proving, broken, failed, doubts }} />
      </StatCard>
      <section
        className={needs.length > 0 ? "panel figure needs" : "panel figure"}
        aria-label="Needs you"
      >
        <div>
          <h2>Needs you</h2>
          <p className="value">{grouped(needs.length)}</p>
          {needs.length > 0 ? (
            <a href={to.inbox}>
              {needs.length > MAX_NEEDS
                ? `${grouped(needs.length - MAX_NEEDS)} more in the inbox`
                : "Open inbox"}
            </a>
          ) : (
            <p className="quiet">Nothing waits for you.</p>
          )}
        </div>
        <ul>
          {needs.slice(0, MAX_NEEDS).map(({ key, kind, text, href, place }) => (
            <li key={key}>
              <a href={href} title={text}>
                <em>{kind}</em> <span>{text}</span>
                {place !== here && <span className="quiet place">{place}</span>}
              </a>
            </li>
          ))}
        </ul>
      </section>
      <StatCard label="Cost" value={formatSpend(usage) ?? "–"}>
        <p className="quiet">
          {formatSpend(usage) === null && "No agent has reported any. "}
          {usage.costUsd !== null && usage.tokens !== null && `${count(usage.tokens, "token")}. `}
          {unpricedText({ ...usage, unpricedAttempts })} {only && otherCostText(only)}
        </p>
      </StatCard>
    </div>
  );
}
