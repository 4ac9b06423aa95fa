import { changedSomething, type RunState, recordOf } from "../rules/state.ts";
import { proofStatus } from "../rules/status.ts";
import { waitingReason } from "../rules/step-state.ts";
import { proofOf } from "../rules/verification.ts";
import type { ProctorEvent } from "../supervisor/active-run.ts";
import type { RunEvent } from "./api.d.ts";

/**
 * Translates an internal event into the library's public one, so that the stored facts can change
 * without breaking programs. `state` already includes `event`.
 */
export function publicEvent(event: ProctorEvent, state: RunState): RunEvent | null {
  switch (event.type) {
    case "run.started":
      return { type: "run-started", run: state.id, branch: state.branch };
    case "run.noted":
      return { type: "note", text: event.text, warning: event.warning };
    case "activity":
      return { type: "attempt-activity", step: event.step, summary: event.summary };
    case "attempt.started":
      return {
        type: "attempt-started",
        step: event.step,
        attempt: event.attempt,
        agent: event.agent,
      };
    case "attempt.refused": {
      const { step, attempt, refusal, last } = event;
      return { type: "attempt-refused", step, attempt, reason: refusal.reason, last };
    }
    case "attempt.landed": {
      const { landing } = recordOf(state, event.step);
      if (!landing) return null;
      const commit = changedSomething(landing) ? landing.commit : null;
      const { proofPending, doubts } = proofStatus(landing);
      const evidence = { grade: landing.grade, proof: proofOf(landing), proofPending, doubts };
      return { type: "step-landed", step: event.step, commit, ...evidence };
    }
    case "attempt.tested": {
      const { verification } = recordOf(state, event.step).attempts[event.attempt - 1] ?? {};
      const { proofNote, doubts } = proofStatus(verification ?? null);
      return { type: "step-tested", step: event.step, proof: event.proof, proofNote, doubts };
    }
    case "attempt.asked":
    case "attempt.held":
    case "step.gated": {
      const reason = waitingReason(recordOf(state, event.step));
      return reason === null ? null : { type: "step-waiting", step: event.step, reason };
    }
    case "step.reopened":
      return { type: "step-reopened", step: event.step, reason: event.refusal.reason };
    default:
      return null;
  }
}
