import type { Waiting } from "../../src/queries/inbox.ts";
import type { StepDetail } from "../../src/queries/step.ts";
import { count } from "../../src/text/clip.ts";
import { steer } from "../data/acts.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { spent } from "../parts/format.tsx";
import { Action, Compose } from "../parts/forms.tsx";
import { Await, Facts, Heading, numbered, Panel, Prose } from "../parts/layout.tsx";
import { lookOf, meaningOf, Pill } from "../parts/marks.tsx";
import { to } from "../routes.ts";
import { Attempts, Checks } from "../run/attempt.tsx";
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
  const { id, state } = step;
  const look = lookOf(step);
  const act = (name: "retry" | "skip" | "cancel") => () => steer(run, { act: name, step: id });
  const isSettled = state === "completed" || state === "skipped";
  const about = [id, meaningOf(look), count(step.attempts, "attempt"), spent(step)]
    .filter(Boolean)
    .join(" · ");
  return (
    <>
      <Heading
        trail={[["Run", to.run(run)]]}
        title={step.title}
        status={<Pill look={look} />}
        about={about}
      >
        {state !== "completed" && (
          <Action primary={state === "failed"} act={act("retry")}>
            Retry
          </Action>
        )}
        {!isSettled && (
          <Action
            confirm={`Skip ${id}? It will not be verified, and the steps after it go on.`}
            act={act("skip")}
          >
            Skip
          </Action>
        )}
        {!isSettled && state !== "canceled" && (
          <Action confirm={`Cancel ${id}? Its work will not land.`} act={act("cancel")}>
            Cancel step
          </Action>
        )}
      </Heading>
      {step.reason && waiting.length === 0 && <Prose callout={look}>{step.reason}</Prose>}
      {waiting.map((item) => (
        <WaitingCard key={keyOf(item)} item={item} />
      ))}
      <div className="split from-top">
        <div className="stack">
          <Attempts run={run} step={step} />
        </div>
        <div className="stack">
          {step.receipts.map((receipt) => (
            <Receipt key={receipt.attempt} receipt={receipt} />
          ))}
          <Panel title="In the plan">
            <Prose>{step.text}</Prose>
            <Facts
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
              <Compose
                fields={[
                  {
                    id: `${run} ${id}`,
                    label: "Tell its agent",
                    hint:
                      state === "completed"
                        ? "This reopens the step."
                        : "No work begun without this will land.",
                  },
                ]}
                verb="Tell"
                send={(text) => steer(run, { act: "tell", step: id, text })}
              />
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}

function Receipt({ receipt }: { receipt: StepDetail["receipts"][number] }) {
  return (
    <Panel title="Receipt" aside={<Pill look={receipt.grade} />}>
      <Facts
        of={[
          [
            "Commit",
            <code key="commit" title={receipt.commit}>
              {receipt.commit.slice(0, 12)}
            </code>,
          ],
          ["By", `${receipt.agent}, attempt ${receipt.attempt}`],
          ["Cost", spent(receipt)],
          [
            "Guarded files",
            receipt.guardedFiles.map(({ path, status }) => `${path} (${status})`).join("\n"),
          ],
          ["Approved", receipt.approvals.join("\n")],
        ]}
      />
      <Checks results={receipt.checks} />
    </Panel>
  );
}
