// The page of one step: its attempts and receipts, and the controls that steer it.

import type { Waiting } from "../../src/queries/inbox.ts";
import type { StepDetail } from "../../src/queries/step.ts";
import { proofRemarks, proofStateOf, proofText } from "../../src/rules/proof-summary.ts";
import { describeEdits } from "../../src/rules/review.ts";
import { count } from "../../src/text/clip.ts";
import { steer } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { formatSpend } from "../parts/format.tsx";
import { ActionButton } from "../parts/forms.tsx";
import { Await, DescriptionList, Heading, numbered, Panel, Prose } from "../parts/layout.tsx";
import { meaningOf, Pill, variantOf } from "../parts/status.tsx";
import { SteadyList } from "../parts/steady-list.tsx";
import { to } from "../routes.ts";
import { Attempts, Checks } from "../run/attempt.tsx";
import { TellForm } from "../run/tell.tsx";
import { keyOf, WaitingCard } from "../run/waiting.tsx";

export function StepPage({ run, id, waiting }: { run: string; id: string; waiting: Waiting[] }) {
  const loaded = useData<StepDetail>(api.run(run, "step", { id }));
  return (
    <Await loaded={loaded}>
      {(step) => (
        <Step run={run} step={step} waiting={waiting.filter((item) => item.step === step.id)} />
      )}
    </Await>
  );
}

function Step({ run, step, waiting }: { run: string; step: StepDetail; waiting: Waiting[] }) {
  const { id, state, version } = step;
  const variant = variantOf(step);
  const remarks = proofRemarks(step).join("\n");
  const act = (name: "retry" | "skip" | "cancel") => () =>
    steer(run, { act: name, step: id, version });
  const isSettled = state === "completed" || state === "skipped";
  const about = [id, meaningOf(variant), count(step.attempts, "attempt"), formatSpend(step)]
    .filter(Boolean)
    .join(" · ");
  return (
    <>
      <Heading
        breadcrumbs={[["Run", to.run(run)]]}
        title={step.title}
        status={<Pill variant={variant} />}
        about={about}
      >
        {state !== "completed" && (
          <ActionButton primary={state === "failed"} act={act("retry")}>
            Retry
          </ActionButton>
        )}
        {!isSettled && (
          <ActionButton
            confirm={`Skip ${id}? It will not be run, and the steps after it go on.`}
            act={act("skip")}
          >
            Skip
          </ActionButton>
        )}
        {!isSettled && state !== "canceled" && (
          <ActionButton confirm={`Cancel ${id}? Its work will not land.`} act={act("cancel")}>
            Cancel step
          </ActionButton>
        )}
      </Heading>
      {step.reason && waiting.length === 0 && <Prose callout={variant}>{step.reason}</Prose>}
      {remarks && waiting.length === 0 && (
        <Prose callout={step.doubts.length > 0 ? "input-required" : variant}>{remarks}</Prose>
      )}
      <SteadyList>
        {waiting.map((item) => (
          <WaitingCard key={keyOf(item)} item={item} />
        ))}
      </SteadyList>
      <div className="split from-top">
        <div className="stack">
          <Attempts run={run} step={step} />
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
              ]}
            />
          </Panel>
          {state !== "skipped" && (
            <Panel title="Correct it">
              {numbered(step.notes).map(([place, { kind, text }]) => (
                <p key={place} className="words">
                  <span className="quiet">Your {kind}:</span> {text}
                </p>
              ))}
              <TellForm run={run} step={id} version={version} isCompleted={state === "completed"} />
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
