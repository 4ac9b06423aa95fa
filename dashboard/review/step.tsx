// What the review says of a step above its files: its proof, its checks, and its agent's claim.
import type { LandedChange } from "../../src/queries/change.ts";
import { proofRemarks, proofStateOf, proofText } from "../../src/rules/proof-summary.ts";
import type { StepStatus } from "../../src/rules/status.ts";
import { stepRemarks } from "../../src/rules/wording.ts";
import { count, short } from "../../src/text/clip.ts";
import { numbered, Prose } from "../parts/layout.tsx";
import { Pill } from "../parts/status.tsx";
import { to } from "../routes.ts";
import { Checks } from "../run/attempt.tsx";

const TONES = { failure: "failed", caution: "input-required", note: "pending" } as const;

interface StepProps {
  id: string;
  run: string;
  landing: LandedChange;
  /** The step as it is now. Absent if it has left the plan. */
  status: StepStatus | undefined;
}

export function StepHeading({ id, run, landing, status }: StepProps) {
  const { step, attempt, title, commit, request, claim, checks, files, isSuperseded } = landing;
  const state = proofStateOf(landing) ?? "unproved";
  // A doubt stands beside its line, unless its file is not part of the commit.
  const doubts = landing.doubts.filter(
    ({ file }) => !files.some(({ path, from }) => [path, from].includes(file)),
  );
  const now = status && !isSuperseded ? stepRemarks(status) : [];
  return (
    <section id={id} className="step-heading" aria-label={`Step: ${title}`} tabIndex={-1}>
      <div className="title">
        <h2>{status ? <a href={to.attempt(run, step, attempt)}>{title}</a> : title}</h2>
        <Pill variant={state}>{proofText(landing) ?? ""}</Pill>
        <span className="quiet">
          {step} · {files.length > 0 ? <code>{short(commit)}</code> : "it changed nothing"}
          {isSuperseded && " · a later commit of this step follows"}
        </span>
      </div>
      {proofRemarks({ ...landing, doubts }).map((text) => (
        <Prose key={text} callout={state}>
          {text}
        </Prose>
      ))}
      {numbered(now.filter(({ about }) => about !== "proof")).map(([place, { level, text }]) => (
        <Prose key={place} callout={TONES[level]}>
          {text}
        </Prose>
      ))}
      {claim && (
        <p className="words claim">
          <span className="quiet">The agent says:</span> {claim}
        </p>
      )}
      {request && (
        <details>
          <summary>What it was asked to do</summary>
          <Prose>{request}</Prose>
        </details>
      )}
      {checks.length > 0 && (
        <details>
          <summary>Proctor ran {count(checks.length, "check")} on this commit</summary>
          <Checks results={checks} />
        </details>
      )}
    </section>
  );
}
