// Runs the person's `notify` command whenever the run needs them, and when it ends.

import { NOTIFIER } from "../context/caller.ts";
import { ignoring } from "../debug.ts";
import { Capture } from "../process/capture.ts";
import { runProcess, succeeded } from "../process/run.ts";
import type { Recorded } from "../rules/facts.ts";
import { describeEdits } from "../rules/review.ts";
import { type RunState, recordOf } from "../rules/state.ts";
import { landedTextOf } from "../rules/status.ts";
import { stepsIn, waitingReason } from "../rules/step-state.ts";
import { proofGaps } from "../rules/verification.ts";
import { oneLine } from "../text/clip.ts";
import type { Lease } from "./lease.ts";

const TIMEOUT_MS = 60_000;

interface Notice {
  event: "question" | "approval" | "test-change" | "unproved" | "failed" | "limit" | "ended";
  step?: string;
  question?: string;
  state?: string;
  message: string;
}

/** Returns a function that resolves once the commands that have been started have ended. */
export function notifyThrough(
  command: string,
  lease: Lease,
  env: NodeJS.ProcessEnv,
): () => Promise<unknown> {
  const running: Promise<unknown>[] = [];
  lease.journal.subscribe((fact) => {
    const notice = noticeOf(fact, lease.state);
    // Nothing that goes wrong with a notification may harm the run.
    if (notice) running.push(send(command, notice, lease, env).catch(ignoring("notifying")));
  });
  return () => Promise.all(running);
}

async function send(
  command: string,
  notice: Notice,
  lease: Lease,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const { id, planPath, branch, root } = lease.state;
  const output = new Capture(0, 500);
  const result = await runProcess({
    command: "/bin/sh",
    args: ["-c", command],
    cwd: root,
    env: {
      ...env,
      PROCTOR_EVENT: notice.event,
      PROCTOR_PLAN: planPath,
      PROCTOR_STEP: notice.step ?? "",
      PROCTOR_MESSAGE: oneLine(notice.message.replaceAll("\0", ""), 2000),
    },
    input: `${JSON.stringify({ run: id, plan: planPath, branch, ...notice })}\n`,
    owner: NOTIFIER,
    timeoutMs: TIMEOUT_MS,
    onStderr: output.write,
  });
  if (!succeeded(result)) lease.warn(`The notify command failed. ${oneLine(output.text())}`.trim());
}

function noticeOf(fact: Recorded, state: RunState): Notice | null {
  const waiting = (event: Notice["event"], step: string): Notice => ({
    event,
    step,
    message: `${step}: ${waitingReason(recordOf(state, step))}`,
  });
  switch (fact.type) {
    case "attempt.asked":
      return { ...waiting("question", fact.step), question: fact.question.id };
    case "step.gated":
      return waiting("approval", fact.step);
    case "attempt.held":
      return waiting("test-change", fact.step);
    case "attempt.landed": {
      const { landing } = recordOf(state, fact.step);
      const files = landing?.edits.flatMap(({ status, path }) => (status === "review" ? path : []));
      if (!files?.length && landing?.proofReview === "waiting") {
        const message = `${fact.step} landed, and waits for review. ${proofGaps(landing).join(" ")}`;
        return { event: "unproved", step: fact.step, message };
      }
      return files?.length
        ? {
            event: "test-change",
            step: fact.step,
            message: `${fact.step} landed, with test edits to review: ${describeEdits(files)}`,
          }
        : null;
    }
    case "review.raised":
      return fact.listOnly
        ? null
        : {
            event: "test-change",
            message: "The final tip depends on test edits that need a review.",
          };
    case "attempt.refused":
    case "step.reopened":
      return fact.last
        ? {
            event: "failed",
            step: fact.step,
            message: `${fact.step} failed. ${fact.refusal.reason}`,
          }
        : null;
    case "run.rested":
      return {
        event: "limit",
        message: `${fact.agent} is unavailable until ${new Date(fact.until).toISOString()}.`,
      };
    case "run.ended":
      return {
        event: "ended",
        state: fact.ending.state,
        message: `${state.planPath}: ${fact.ending.reason ?? tally(state)}`,
      };
    default:
      return null;
  }
}

function tally(state: RunState): string {
  const skipped = stepsIn(state, "skipped").length;
  return `${landedTextOf(state)}${skipped > 0 ? `; ${skipped} skipped` : ""}.`;
}
