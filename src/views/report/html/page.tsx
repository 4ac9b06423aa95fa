// Renders a run's report as one self-contained HTML page, with no scripts.

import type { ReactNode } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import {
  Legend,
  Progress,
  RunPill,
  StatusIcon,
  tallyOf,
} from "../../../../dashboard/parts/status.tsx";
import baseStyles from "../../../../dashboard/styles/base.css";
import partStyles from "../../../../dashboard/styles/parts.css";
import type { Need, RunReport } from "../../../queries/report.ts";
import { PROOF_MEANINGS, PROOF_WORDS, proofStatesIn } from "../../../rules/proof-summary.ts";
import { NEED_WORDS } from "../../../rules/wording.ts";
import { count, few, grouped, short } from "../../../text/clip.ts";
import { formatCost } from "../../../text/cost.ts";
import { formatDuration } from "../../../text/duration.ts";
import { formatUtc } from "../../../text/time.ts";
import { headlineOf, spendText } from "../../style.ts";
import {
  cautionsOf,
  commandFor,
  costNotes,
  describeNeed,
  excerpt,
  reasonBeyondNeeds,
  tallyText,
} from "../wording.ts";
import { AccountOfWork } from "./account.tsx";
import { BranchReview } from "./branch-review.tsx";
import reportStyles from "./report.css";
import { anchorOf, each, Output, Prose, Steps } from "./steps.tsx";

const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; " +
  "form-action 'none'";

interface ReportProps {
  report: RunReport;
}

export function htmlReport(report: RunReport): string {
  return `<!doctype html>\n${renderToStaticMarkup(<Page report={report} />)}\n`;
}

function Page({ report }: ReportProps) {
  const { project, plan, state, branch, base, tip, startedAt, updatedAt, needs } = report;
  const reason = reasonBeyondNeeds(report);
  return (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta httpEquiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>
          {excerpt(`${headlineOf(report)[0]}. ${tallyText(report)} · ${project}/${plan}`)}
        </title>
        <link rel="icon" href="data:," />
        <style>{baseStyles + partStyles + reportStyles}</style>
      </head>
      <body>
        <main className="report">
          <header>
            <div className="title">
              <span className="crumb">{excerpt(project)}</span>
              <h1>{excerpt(plan)}</h1>
              <RunPill run={report} />
            </div>
            <p className="quiet">
              <code>{excerpt(branch)}</code> at <code>{short(tip)}</code>, from{" "}
              <code>{short(base)}</code> · {formatUtc(startedAt)} · {formatDuration(report.upMs)}
            </p>
          </header>
          <Totals report={report} />
          {reason && (
            <div className={`callout ${state === "failed" ? "failed" : "input-required"}`}>
              <Prose text={reason} />
            </div>
          )}
          {each(few(cautionsOf(report), 20), (text) => (
            <div className="callout input-required">
              <Prose text={text} />
            </div>
          ))}
          <AccountOfWork account={report.account} />
          {needs.length > 0 && (
            <section className="panel" id="needs">
              <h2>Needs a person</h2>
              <ul className="asks">
                {each(needs, (need) => (
                  <NeedItem need={need} report={report} />
                ))}
              </ul>
            </section>
          )}
          <Steps steps={report.steps} />
          <BranchReview report={report} />
          <Proof report={report} />
          <footer className="quiet">
            Proctor's run <code>{report.run}</code>, as it stood at {formatUtc(updatedAt)}.
          </footer>
        </main>
      </body>
    </html>
  );
}

function Totals({ report }: ReportProps) {
  const { isStuck, states, total, needs, costUsd, tokens, steps } = report;
  const kinds = (Object.keys(NEED_WORDS) as Need["kind"][]).flatMap((kind) => {
    const amount = needs.filter((need) => need.kind === kind).length;
    return amount > 0 ? { kind, amount } : [];
  });
  const attempts = steps.reduce((sum, step) => sum + step.attempts, 0);
  return (
    <div className="answers">
      <Total
        label="Landed"
        value={grouped(states.completed ?? 0)}
        unit={`of ${count(total, "step")}`}
      >
        <Progress tally={tallyOf(report)} />
        <Legend tally={tallyOf(report)} />
      </Total>
      <Total
        label="Needs a person"
        value={needs.length > 0 ? grouped(needs.length) : isStuck ? "The run" : "Nothing"}
      >
        {needs.length === 0 && isStuck && <p className="quiet">It stopped for the reason below.</p>}
        <ul className="legend">
          {each(kinds, ({ kind, amount }) => (
            <li>
              <StatusIcon variant={kind === "failure" ? "failed" : "input-required"} />
              <a href="#needs">
                {kind === "failure" ? `${grouped(amount)} failed` : count(amount, NEED_WORDS[kind])}
              </a>
            </li>
          ))}
        </ul>
      </Total>
      <Total label="Cost" value={costUsd === null ? "Unknown" : formatCost(costUsd)}>
        <p className="quiet">
          {count(attempts, "attempt")}
          {tokens !== null && `, ${count(tokens, "token")}`}.{" "}
          {costUsd === null ? "No agent gave a price." : costNotes(report)}
        </p>
      </Total>
    </div>
  );
}

function Total({
  label,
  value,
  unit,
  children,
}: {
  label: string;
  value: string;
  unit?: string;
  children: ReactNode;
}) {
  return (
    <section className="panel answer">
      <h2 className="quiet">{label}</h2>
      <p className="amount">
        {value} {unit && <small>{unit}</small>}
      </p>
      {children}
    </section>
  );
}

function NeedItem({ need, report }: ReportProps & { need: Need }) {
  const { kind, step, title, files, output } = need;
  return (
    <li>
      <em className={kind === "failure" ? "failed" : "input-required"}>{NEED_WORDS[kind]}</em>
      <div>
        <div className="heading">
          <a href={`#${anchorOf(step)}`}>
            <b>{excerpt(title, 300)}</b>
          </a>
          <code className="quiet">{excerpt(commandFor(need, report))}</code>
        </div>
        {files.length > 0 && <code>{excerpt(files.join(", "))}</code>}
        <Prose text={describeNeed(need)} />
        <Output text={output} />
      </div>
    </li>
  );
}

function Proof({ report }: ReportProps) {
  const { checks, finalChecks, agents, base, tip } = report;
  const commands = (all: string[]) => each(all, (command) => <code>{excerpt(command)}</code>);
  return (
    <section className="panel">
      <h2>How it was checked</h2>
      <dl className="facts">
        {each(proofStatesIn(report.proofs), (state) => (
          <>
            <dt>
              <StatusIcon variant={state} /> {PROOF_WORDS[state]}
            </dt>
            <dd>Landed: {PROOF_MEANINGS[state]}.</dd>
          </>
        ))}
        <dt>Every landing must pass</dt>
        <dd>
          {checks.length > 0
            ? commands(checks)
            : "Only its own checks: there was no plan-wide one."}
        </dd>
        {report.resolved.length > 0 && (
          <>
            <dt>Merged by proctor, before the checks ran</dt>
            <dd>
              {each(report.resolved, ({ path, how, steps }) => (
                <div>
                  <code>{excerpt(path)}</code> for {few(steps).join(", ")}: {how}
                </div>
              ))}
            </dd>
          </>
        )}
        {finalChecks.length > 0 && (
          <>
            <dt>The final tip must pass</dt>
            <dd>{commands(finalChecks)}</dd>
          </>
        )}
        {tip !== base && (
          <>
            <dt>To run the checks again</dt>
            <dd>{commands([`proctor audit ${short(tip)} --base ${short(base)}`])}</dd>
          </>
        )}
        {agents.length > 0 && (
          <>
            <dt>Agents</dt>
            <dd>
              {each(agents, (agent) => (
                <p>{`${excerpt(agent.name)}: ${spendText(agent)}, ${formatDuration(agent.ms)} at work`}</p>
              ))}
            </dd>
          </>
        )}
      </dl>
    </section>
  );
}
