// The buttons that steer a step or a run, wherever it is shown.
import type { StepAct } from "../../src/rules/steering/decisions.ts";
import type { StepState } from "../../src/rules/step-state.ts";
import { retryWarning } from "../../src/rules/wording.ts";
import { steer } from "../data/actions.ts";
import { ActionButton } from "../parts/forms.tsx";

interface StepButtonsProps {
  run: string;
  step: { id: string; state: StepState; version: string; acts: StepAct[] };
}

export function StepButtons({ run, step }: StepButtonsProps) {
  const { id, state, version, acts } = step;
  const send = (act: "retry" | "skip" | "cancel") => () => steer(run, { act, step: id, version });
  return (
    <>
      <ActionButton
        isOffered={acts.includes("retry")}
        primary={state === "failed"}
        confirm={retryWarning(step) ?? undefined}
        act={send("retry")}
      >
        Retry
      </ActionButton>
      <ActionButton
        isOffered={acts.includes("skip")}
        confirm={`Skip ${id}? It will not be run, and the steps after it go on.`}
        act={send("skip")}
      >
        Skip
      </ActionButton>
      <ActionButton
        isOffered={acts.includes("cancel")}
        confirm={`Cancel ${id}? Its work will not land.`}
        act={send("cancel")}
      >
        Cancel step
      </ActionButton>
    </>
  );
}

export function CancelRun({ run, version }: { run: string; version: string }) {
  return (
    <ActionButton
      confirm="Cancel the whole run? Nothing more lands. What has landed stays, and so does its record."
      act={() => steer(run, { act: "cancel", version })}
    >
      Cancel run
    </ActionButton>
  );
}
