// The page of one step: its attempts and receipts, and the controls that steer it.

import type { StepDetail, StepInRun } from "../../src/queries/step.ts";
import { proofStateOf, proofText } from "../../src/rules/proof-summary.ts";
import { describeEdits } from "../../src/rules/review.ts";
import {
  placeOf,
  REPLACED,
  type Remark,
  stepMeaning,
  stepRemarks,
} from "../../src/rules/wording.ts";
import { count } from "../../src/text/clip.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { formatSpend } from "../parts/format.tsx";
import { Await, DescriptionList, Heading, numbered, Panel, Prose } from "../parts/layout.tsx";
import { Pill, type Variant, variantOf } from "../parts/status.tsx";
import { SteadyList } from "../parts/steady-list.tsx";
import { to } from "../routes.ts";
import { StepButtons } from "../run/acts.tsx";
import { Attempts, Checks } from "../run/attempt.tsx";
import { needCards } from "../run/needs.tsx";
import { Said, TellForm } from "../run/tell.tsx";

const MAX_WAITS_LISTED = 20;

const CALLOUTS: Record<Remark["level"], Variant> = {
  failure: "failed",
  caution: "input-required",
  note: "pending",
};

/** `attempt` is the one to show first, in place of the latest. */
export function StepPage({ run, id, attempt }: { run: string; id: string; attempt?: number }) {
  const loaded = useData<StepInRun>(api.run(run, "step", { id }));
  return <Await loaded={loaded}>{(step) => <Step {...{ run, step, attempt }} />}</Await>;
}

function Step({ run, step, attempt }: { run: string; step: StepInRun; attempt?: number }) {
  const { id, state, version, needs, waitsFor } = step;
  // A card says all that there is to say of the step's wait. Its failure has the buttons above.
  const cards = needCards({
    ...needs,
    stuck: needs.stuck.filter(({ kind }) => kind === "stopped"),
  });
  const remarks = stepRemarks(step).filter(
    ({ about }) => needs.waiting.length === 0 || about === "branch" || about === "flaky",
  );
  const about = [id, stepMeaning(step), count(step.attempts, "attempt"), formatSpend(step)]
    .filter(Boolean)
    .join(" · ");
  return (
    <>
      <Heading
        breadcrumbs={[[placeOf(step), to.run(run)]]}
        title={step.title}
        status={<Pill variant={variantOf(step)} />}
        about={about}
      >
        <StepButtons run={run} step={step} />
      </Heading>
      <SteadyList>{cards}</SteadyList>
      {step.replaced && <Prose callout="pending">{REPLACED}</Prose>}
      {numbered(remarks).map(([place, { level, text }]) => (
        <Prose key={place} callout={CALLOUTS[level]}>
          {text}
        </Prose>
      ))}
      {/* A failure that the final sweep found is in none of the step's attempts. */}
      {step.output && step.output !== step.tries.at(-1)?.detail && (
        <pre className="code short">{step.output}</pre>
      )}
      <div className="split from-top">
        <div className="stack">
          <Attempts run={run} step={step} first={attempt} />
        </div>
        <div className="stack">
          {step.receipts.map((receipt) => (
            <Receipt key={receipt.attempt} receipt={receipt} />
          ))}
          {step.agentNotes.length > 0 && (
            <Panel
              title="Notes for later steps"
              aside={<span className="quiet">by the agent</span>}
            >
              <Prose>{step.agentNotes.join("\n\n")}</Prose>
            </Panel>
          )}
          <Panel title="In the plan">
            <Prose>{step.text}</Prose>
            <DescriptionList
              of={[
                [
                  "Its checks",
                  step.checks.length > 0 ? <code>{step.checks.join("\n")}</code> : "None",
                ],
                [
                  "Waits for",
                  waitsFor.length > 0 && (
                    <span className="buttons">
                      {waitsFor.slice(0, MAX_WAITS_LISTED).map((other) => (
                        <a key={other} href={to.step(run, other)}>
                          <code>{other}</code>
                        </a>
                      ))}
                      {waitsFor.length > MAX_WAITS_LISTED &&
                        `and ${waitsFor.length - MAX_WAITS_LISTED} more`}
                    </span>
                  ),
                ],
              ]}
            />
          </Panel>
          {(step.acts.includes("tell") || step.notes.length > 0) && (
            <Panel title="Correct it">
              <Said notes={step.notes} corrections={step.corrections} />
              {step.acts.includes("tell") && (
                <TellForm
                  run={run}
                  step={id}
                  version={version}
                  isCompleted={state === "completed"}
                />
              )}
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}

function Receipt({ receipt }: { receipt: StepDetail["receipts"][number] }) {
  return (
    <Panel title="Receipt" aside={<Pill variant={proofStateOf(receipt) ?? "unproved"} />}>
      <DescriptionList
        of={[
          [
            "Commit",
            <code key="commit" title={receipt.commit}>
              {receipt.commit.slice(0, 12)}
            </code>,
          ],
          ["Proof", proofText(receipt)],
          ["By", `${receipt.agent}, attempt ${receipt.attempt}`],
          ["Cost", formatSpend(receipt)],
          [
            "Guarded files",
            receipt.guardedFiles
              .map(({ path, status }) => `${describeEdits([path])} (${status})`)
              .join("\n"),
          ],
          ["Approved", receipt.approvals.join("\n")],
        ]}
      />
      <Checks results={receipt.checks} />
    </Panel>
  );
}
