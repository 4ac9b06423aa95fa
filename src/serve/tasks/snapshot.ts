// Derives an A2A task's state, text and open questions from its run.
import { landedText, type ProofStatus, tallyProof } from "../../rules/proof-summary.ts";
import { type RunState, recordOf } from "../../rules/state.ts";
import type { RunStatus } from "../../rules/status.ts";
import type { ServedTask } from "../../store/served.ts";
import { clip } from "../../text/clip.ts";
import { receiptOf } from "../../verify/notes.ts";
import { LIMITS } from "../limits.ts";
import type { Launcher } from "./launcher.ts";

export type EndState = NonNullable<ServedTask["endedAs"]>;

export interface OpenQuestion {
  step: string;
  id: string;
  text: string;
}

export interface TaskSnapshot {
  state: "working" | "input-required" | EndState;
  text: string;
  at: number;
  questions: OpenQuestion[];
  run: (Omit<RunStatus, "plan" | "state" | "reason"> & { repository: string | null }) | null;
  receipts: object[];
}

export function hasEnded(snapshot: TaskSnapshot): snapshot is TaskSnapshot & { state: EndState } {
  return snapshot.state !== "working" && snapshot.state !== "input-required";
}

export function snapshotOf(
  task: ServedTask,
  state: RunState,
  status: RunStatus,
  launcher: Launcher,
): TaskSnapshot {
  const shown = (text: string) => clip(launcher.redact(text), LIMITS.quotedLength);
  const withShownProof = <T extends ProofStatus>(item: T): T => ({
    ...item,
    proofNote: item.proofNote && shown(item.proofNote),
    doubts: item.doubts.map((doubt) => ({ ...doubt, text: shown(doubt.text) })),
  });
  const { plan: _plan, state: _state, reason, ...run } = status;
  const repository = launcher.projectOf(state)?.name ?? null;
  const current = taskState(state, status);
  const questions = openQuestions(state).map((question) => ({
    ...question,
    text: shown(question.text),
  }));
  const texts = {
    working:
      repository || status.state === "running"
        ? "The run is under way."
        : "The run waits for a server that lists its repository.",
    "input-required": waitingText(questions, reason),
    completed: `The plan is done, on ${state.branch}. ${landedText(tallyProof(status.steps))}.`,
    failed: reason ?? "The run failed.",
    canceled: reason ?? "The run was canceled.",
  };
  return {
    state: current,
    text: shown(texts[current]),
    at: Math.max(state.updatedAt, task.updatedAt, state.canceled ? Date.now() : 0),
    questions,
    run: {
      ...run,
      repository,
      warnings: run.warnings.map(shown),
      steps: run.steps.map((step) => ({
        ...withShownProof(step),
        reason: step.reason && shown(step.reason),
      })),
    },
    receipts: state.landings.map((landing) => withShownProof(receiptOf(state, landing))),
  };
}

export function openQuestions(state: RunState): OpenQuestion[] {
  return state.plan.steps.flatMap(({ id: step }) => {
    const { waiting } = recordOf(state, step);
    return waiting?.for === "answer" ? { step, ...waiting.question } : [];
  });
}

export function taskState(
  state: RunState,
  status: RunStatus,
): Exclude<TaskSnapshot["state"], "rejected"> {
  // Report a cancel at once: nothing more can land, though the agents may take a moment to end.
  if (state.canceled) return "canceled";
  if (status.state === "running" || status.state === "interrupted") return "working";
  // A person has steered the run since it stopped, so a step may be able to go on.
  if (status.state === "input-required" && !state.ending) return "working";
  return status.state;
}

function waitingText(questions: OpenQuestion[], reason: string | null): string {
  if (questions.length > 0)
    return questions.map(({ step, text }) => `Step ${step} asks: ${text}`).join("\n\n");
  return `${reason} No message can settle this; the server's owner must, with proctor's own commands.`;
}
