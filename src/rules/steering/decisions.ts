// Turns each steering request into the facts to store. Call these under the store's lock, with the
// run's latest state.

import { UserError } from "../../errors.ts";
import { isToRun, type Step } from "../../plan/plan.ts";
import { count, few, oneLine } from "../../text/clip.ts";
import type { Fact } from "../facts.ts";
import { builtOn } from "../review.ts";
import { isBeingRedone, type RunState, recordOf } from "../state.ts";
import { calledOffText, type StepState, stepState } from "../step-state.ts";

export interface Decision {
  facts: Fact[];
  /** What to tell the person. */
  says: string;
  /** A command that the person may want next. Only the command line shows it. */
  hint?: string;
}

interface Correction {
  text: string;
  /** Start the next attempts from the edits so far. */
  keep?: boolean;
}

const MAX_TEXT = 100_000;

export function answer(state: RunState, step: Step, text: string, questionId?: string): Decision {
  const { waiting } = recordOf(state, step.id);
  const open = waiting?.for === "answer" ? waiting.question : null;
  const question = questionId === undefined || questionId === open?.id ? open : null;
  const facts: Fact[] = [{ type: "step.answered", step: step.id, question, text: validText(text) }];
  if (question) return { facts, says: `Answered ${step.id}.` };
  const closed = questionId
    ? `Question ${questionId} is not open`
    : `${step.id} has no open question`;
  return {
    facts,
    says: `${closed}, so this is kept as a note for its next attempt.`,
    hint: "To redo its work, use `proctor tell`.",
  };
}

export function reject(state: RunState, step: Step, text: string): Decision {
  const current = requireState(state, step, "rejected", (found) => found !== "skipped");
  const record = recordOf(state, step.id);
  const about = { step: step.id, text: validText(text || "No reason was given.") };
  // A second objection to the same landing adds to the first, and does not fail its follow-up.
  if (isBeingRedone(record) && record.waiting?.for !== "test-change")
    return {
      facts: [{ type: "step.told", ...about }],
      says: `${step.id} was already rejected and is being redone. Its agent is told this too.`,
    };
  const facts: Fact[] = [{ type: "step.rejected", ...about }];
  if (current !== "completed") {
    const work = record.landing
      ? "only its earlier commit stays on the branch"
      : "its work will not land";
    return { facts, says: `Rejected ${step.id}. It has failed, and ${work}.` };
  }
  return {
    facts,
    says: `Rejected ${step.id}. It is reopened, for a follow-up commit.${dependentsNote(state, step)}`,
  };
}

export function tell(state: RunState, step: Step, correction: Correction): Decision {
  const current = requireState(state, step, "corrected", (found) => found !== "skipped");
  const effect =
    current === "completed"
      ? `It is reopened, for a follow-up commit.${dependentsNote(state, step)}`
      : correction.keep
        ? "Its next attempt starts from the edits so far."
        : "No work begun without this will land.";
  const { reviewerChecks } = recordOf(state, step.id);
  const dropped = reviewerChecks.map(
    (check) => `\nIts reviewer's check is dropped: ${oneLine(check)}`,
  );
  return {
    facts: [{ type: "step.told", step: step.id, ...stored(correction) }],
    says: `Told ${step.id}. ${effect}${dropped.join("")}`,
  };
}

export function tellAll(correction: Correction): Decision {
  const effect = correction.keep
    ? "Their next attempts start from the edits so far"
    : "No work begun without this will land";
  return {
    facts: [{ type: "run.told", ...stored(correction) }],
    says: `Told every step that has not landed. ${effect}.`,
    hint: "To reopen a completed step, use --step.",
  };
}

function stored({ text, keep }: Correction): { text: string; keep?: true } {
  return { text: validText(text), ...(keep && { keep }) };
}

export function cancel(state: RunState, step: Step): Decision {
  requireState(state, step, "canceled", (found) => found !== "completed" && found !== "skipped");
  return {
    facts: [{ type: "step.canceled", step: step.id }],
    says: `Canceled ${step.id}. The steps that do not depend on it go on.`,
  };
}

export function cancelAll({ ending, planPath, pull }: RunState): Decision {
  const unfollow: Fact[] = pull.follower ? [{ type: "pull.unfollowed" }] : [];
  const also = pull.follower ? " Its pull request is no longer followed." : "";
  if (ending?.state === "completed")
    return { facts: unfollow, says: `The run of ${planPath} has already completed.${also}` };
  return {
    facts: [{ type: "run.canceled" }, ...unfollow],
    says: `Canceled the run of ${planPath}. Nothing more will land.${also}`,
  };
}

export function retry(state: RunState, step: Step): Decision {
  if (step.calledOff && !recordOf(state, step.id).reopened)
    throw new UserError(`${calledOffText(step)} Change that in the plan to run it.`);
  if (step.done && !recordOf(state, step.id).reopened)
    throw new UserError(`${step.id} is ticked in the plan; untick it to run it.`);
  requireState(
    state,
    step,
    "retried; to reopen it, use `proctor tell --step`",
    (found) => found !== "completed",
  );
  const { takeover } = recordOf(state, step.id);
  const isUp = state.supervisor !== null && !state.canceled;
  const handedBack = takeover
    ? `\nAn agent has it again. Edits that you did not submit stay in ${takeover.path}`
    : "";
  return {
    facts: [{ type: "step.retried", step: step.id }],
    says: `${step.id} ${isUp ? "starts again" : "will start again when the run is resumed"}, with all of its attempts.${handedBack}`,
  };
}

export function skip(state: RunState, step: Step): Decision {
  requireState(state, step, "skipped", (found) => found !== "completed");
  return {
    facts: [{ type: "step.skipped", step: step.id }],
    says: `Skipped ${step.id}. It is not run, and the steps after it go on.`,
    hint: "`proctor retry` undoes this.",
  };
}

export type StepAct = "retry" | "skip" | "cancel" | "tell";

/** The acts that a view should offer for a step: those that are allowed, and change something. */
export function offeredActs(state: RunState, step: Step, current: StepState): StepAct[] {
  const isOver = current === "completed" || current === "skipped";
  const isRuledOut = !isToRun(step) && !recordOf(state, step.id).reopened;
  const offered = {
    retry: current !== "completed" && current !== "pending" && !isRuledOut,
    skip: !isOver,
    cancel: !isOver && current !== "canceled" && current !== "failed",
    tell: current !== "skipped",
  };
  return (Object.keys(offered) as StepAct[]).filter((act) => offered[act]);
}

function dependentsNote(state: RunState, step: Step): string {
  const later = builtOn(state, step);
  return later.length > 0
    ? `\nBuilt on it, and left as they are: ${few(later, 20).join(", ")}. Their checks run again on the final tip.`
    : "";
}

/** Returns the step's state, or throws "cannot be `verb`" if `allows` refuses that state. */
function requireState(
  state: RunState,
  step: Step,
  verb: string,
  allows: (current: StepState) => boolean,
): StepState {
  const current = stepState(step, recordOf(state, step.id));
  if (!allows(current)) throw new UserError(`${step.id} is ${current}, so it cannot be ${verb}.`);
  return current;
}

function validText(text: string): string {
  if (!text.trim()) throw new UserError("The text is empty; say what the agent should know.");
  if (text.length > MAX_TEXT)
    throw new UserError(
      `The text is over the limit of ${count(MAX_TEXT, "character")}; put it in a file and name that.`,
    );
  return text.trim();
}
