// All that a run needs from its person: what waits for a decision, and what is stuck.

import path from "node:path";
import { whatWaits } from "../rules/conclusion.ts";
import { type RunState, recordOf } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import type { StepState } from "../rules/step-state.ts";
import { runVersion, stepVersions } from "../rules/version.ts";
import { redoText } from "../rules/wording.ts";
import { clip, count } from "../text/clip.ts";
import { type Waiting, waitingIn } from "./inbox.ts";

const MAX_TEXT = 2000;
const READY = "The run is ready to resume";
const RESUME = "Resume the run, or cancel it to give it up.";

interface Item {
  run: string;
  project: string;
  plan: string;
  title: string;
  /** What has happened. */
  text: string;
}

/**
 * A step that has failed or that a person has taken over, or a run that has stopped short for a
 * reason that no step gives.
 */
export type Stuck = Item & {
  /** What the person can do about it. */
  advice: string;
  /** To send with an act on the step, or else on the run. */
  version: string;
} & (
    | { kind: "failure" | "takeover"; step: string; state: StepState }
    /** `command` resumes the run, from the folder `root`. */
    | { kind: "stopped"; step: null; root: string; command: string | null; damaged: boolean }
  );

export interface Needs {
  waiting: Waiting[];
  stuck: Stuck[];
  /** Steps that a person has rejected. They need nothing until their follow-up has landed. */
  redoing: (Item & { step: string })[];
}

const NO_NEEDS: Needs = { waiting: [], stuck: [], redoing: [] };

/** `project` is the name by which views call the run's repository. */
export function needsOf(
  state: RunState,
  status: RunStatus,
  project = path.basename(state.root),
): Needs {
  if (status.replaced) return NO_NEEDS;
  const inRun = { run: state.id, project, plan: state.planPath };
  const waiting = waitingIn(state, project);
  // To cancel a run is to give it up, so its failures ask for nothing more.
  if (state.canceled) return { ...NO_NEEDS, waiting };

  const versionOf = stepVersions(state);
  const resume = status.state === "running" ? "" : ", then resume the run";
  const stuck = status.steps.flatMap((step): Stuck[] => {
    const { id, title, reason } = step;
    const record = recordOf(state, id);
    const isTakenOver = step.state === "input-required" && record.takeover && !record.waiting;
    if (step.state !== "failed" && !isTakenOver) return [];
    return [
      {
        ...inRun,
        kind: isTakenOver ? "takeover" : "failure",
        step: id,
        state: step.state,
        title,
        text: clip(reason ?? "", MAX_TEXT),
        advice: isTakenOver
          ? "Hand your work in with `proctor submit`, or retry it to give it back to an agent."
          : `Retry it, correct it or skip it${resume}.`,
        version: versionOf(id),
      },
    ];
  });
  const stop = stopOf(state, status);
  if (stop)
    stuck.unshift({
      ...inRun,
      kind: "stopped",
      step: null,
      ...stop,
      version: runVersion(state),
      root: state.root,
      command: state.options?.command ?? null,
      damaged: status.damaged ?? false,
    });
  const redoing = status.steps
    .filter((step) => step.redoing)
    .map((step) => {
      const why = recordOf(state, step.id).notes.findLast(({ kind }) => kind === "rejection");
      const text = `${redoText(step)} They said: ${clip(why?.text ?? "", MAX_TEXT)}`;
      return { ...inRun, step: step.id, title: step.title, text };
    });
  return { waiting, stuck, redoing };
}

/** Why a run that is down needs its person, beyond the steps that are items of their own. */
function stopOf(state: RunState, status: RunStatus) {
  if (["running", "completed", "canceled"].includes(status.state)) return null;
  // It did complete, and a person has since moved or deleted its branch.
  if (state.ending?.state === "completed") return null;
  if (status.reasonStep === null && status.reason !== whatWaits(state))
    return {
      title: status.resumable ? READY : "The run is not done",
      text: clip(status.reason ?? "", MAX_TEXT),
      advice: adviceFor(status),
    };
  // A decision since the run stopped may have freed some steps, while others still fail or wait.
  const free = status.steps.filter((step) => step.state === "pending" && !step.heldUpBy);
  if (state.ending || free.length === 0) return null;
  return { title: READY, text: `${count(free.length, "step")} can go on.`, advice: RESUME };
}

function adviceFor({ damaged, state }: RunStatus): string {
  if (damaged) return "Run `proctor doctor` in its repository.";
  return state === "interrupted"
    ? RESUME
    : "Deal with that and resume the run, or cancel it to give it up.";
}
