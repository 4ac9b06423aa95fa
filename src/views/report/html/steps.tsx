// The HTML report's list of steps. Each step expands to show its checks, receipts and attempts.

import { Fragment, type ReactNode } from "react";
import { StatusIcon, variantOf, wordFor } from "../../../../dashboard/parts/status.tsx";
import type { ReportedStep } from "../../../queries/report.ts";
import type { AttemptDetail } from "../../../queries/step.ts";
import { proofRemarks, proofText } from "../../../rules/proof-summary.ts";
import { describeEdits } from "../../../rules/review.ts";
import { stepRemarks } from "../../../rules/wording.ts";
import { count, short } from "../../../text/clip.ts";
import { formatCost } from "../../../text/cost.ts";
import { formatDuration } from "../../../text/duration.ts";
import { beyondTitle, excerpt, resultText } from "../wording.ts";

const ATTEMPTS_SHOWN = 5;

export const anchorOf = (step: string) => `step-${step}`;

/** Renders a list, keyed by index. That is safe because the page is rendered only once. */
export function each<Item>(
  items: Item[],
  render: (item: Item, place: number) => ReactNode,
): ReactNode {
  return [...items.entries()].map(([place, item]) => (
    <Fragment key={place}>{render(item, place)}</Fragment>
  ));
}

/** A paragraph whose `backticked` parts are shown as code. No other markup is interpreted. */
export function Prose({ text }: { text: string }) {
  const parts = excerpt(text, 2000).split(/`([^`\n]+)`/);
  return (
    <p className="words">
      {each(parts, (part, place) => (place % 2 ? <code>{part}</code> : part))}
    </p>
  );
}

export function Output({ text, limit }: { text: string | null; limit?: number }) {
  return text?.trim() ? <pre className="code short">{excerpt(text, limit)}</pre> : null;
}

export function Steps({ steps }: { steps: ReportedStep[] }) {
  return (
    <section className="panel steps">
      <header>
        <h2>Steps</h2>
        <span className="quiet hint">Open one for its checks, receipt and attempts</span>
      </header>
      {each(steps, (step, place) => (
        <>
          {step.group && step.group !== steps[place - 1]?.group && (
            <h3 className="quiet">{excerpt(step.group, 300)}</h3>
          )}
          <Step step={step} />
        </>
      ))}
    </section>
  );
}

function Step({ step }: { step: ReportedStep }) {
  const {
    id,
    title,
    text,
    state,
    commit,
    attempts,
    costUsd,
    review,
    checks,
    receipts,
    tries,
    notes,
  } = step;
  const variant = variantOf(step);
  // Its receipts give the remarks on its proof.
  const remarks = stepRemarks(step).filter(({ about }) => about !== "proof");
  const unlanded = tries.filter(({ outcome }) => outcome !== "landed");
  return (
    <details>
      <summary>
        <StatusIcon variant={variant} />
        <span>
          {excerpt(title, 300)} {review.length > 0 && <em>test edit</em>}{" "}
          {step.doubts.length > 0 && <em>{count(step.doubts.length, "doubt")}</em>}{" "}
          {step.flaky.length > 0 && <em>flaky</em>}
        </span>
        <span className={`verdict ${variant}`}>{wordFor(variant)}</span>
        <code className="quiet">
          {commit ? short(commit) : state === "completed" && "no change"}
        </code>
        <span className="quiet">{attempts > 1 && count(attempts, "attempt")}</span>
        <span className="quiet">{costUsd !== null && formatCost(costUsd)}</span>
      </summary>
      {/* A browser unfolds the step when a link leads inside it. */}
      <dl className="facts" id={anchorOf(id)}>
        <Fact name="Step">
          <code>{id}</code>
          {beyondTitle(step) && <Prose text={text} />}
        </Fact>
        {remarks.length > 0 && (
          <Fact name="Where it stands">
            {each(remarks, (remark) => (
              <Prose text={remark.text} />
            ))}
            {each(tries.at(-1)?.measured ?? [], ({ detail = null }) => (
              <Output text={detail} limit={1500} />
            ))}
          </Fact>
        )}
        {step.models.length > 0 && (
          <Fact name="Answered by">{excerpt(step.models.join(", "))}</Fact>
        )}
        <Fact name="Own checks">
          {checks.length > 0
            ? each(checks, (check) => <code>{excerpt(check, 1000)}</code>)
            : "None"}
        </Fact>
        {unlanded.length > ATTEMPTS_SHOWN && (
          <Fact name="Left out">{count(unlanded.length - ATTEMPTS_SHOWN, "earlier attempt")}</Fact>
        )}
        {each(unlanded.slice(-ATTEMPTS_SHOWN), (attempt) => (
          <Attempt attempt={attempt} />
        ))}
        {each(notes, (note) => (
          <Fact name={`A person's ${note.kind}`}>
            <Prose text={note.text} />
          </Fact>
        ))}
        {each(receipts, (receipt) => (
          <Receipt receipt={receipt} />
        ))}
      </dl>
    </details>
  );
}

function Attempt({ attempt }: { attempt: AttemptDetail }) {
  const { number, agent, outcome, reason, detail, measured, startedAt, endedAt } = attempt;
  return (
    <Fact name={`Attempt ${number}`}>
      <p>
        <b>{outcome ?? "no verdict"}</b>{" "}
        <span className="quiet">
          {excerpt(agent)}
          {endedAt !== null && ` · ${formatDuration(endedAt - startedAt)}`}
        </span>
      </p>
      {reason && <Prose text={reason} />}
      <Results results={measured} />
      <Output text={detail} limit={1500} />
    </Fact>
  );
}

function Receipt({ receipt }: { receipt: ReportedStep["receipts"][number] }) {
  const { commit, attempt, agent, checks, guardedFiles, approvals } = receipt;
  return (
    <Fact name="Receipt">
      <p>
        <b>{proofText(receipt)}</b> on <code>{commit}</code>{" "}
        <span className="quiet">{excerpt(`attempt ${attempt} · ${agent}`)}</span>
      </p>
      {each(proofRemarks(receipt), (remark) => (
        <Prose text={remark} />
      ))}
      <Results results={checks} />
      {guardedFiles.length > 0 && (
        <Prose
          text={`Guarded files: ${guardedFiles.map(({ path, status }) => `\`${describeEdits([path])}\` (${status})`).join(", ")}`}
        />
      )}
      {approvals.length > 0 && <Prose text={`A person approved: ${approvals.join(", ")}`} />}
    </Fact>
  );
}

function Results({ results }: { results: Parameters<typeof resultText>[0][] }) {
  return (
    <ul className="rows">
      {each(results, (result) => (
        <li>
          <StatusIcon variant={result.passed ? "passed" : "failed"} />
          <code>{excerpt(result.check, 1000)}</code>
          <span className="quiet">{resultText(result)}</span>
        </li>
      ))}
    </ul>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}
