// Starts the reviewer on a candidate. `verify/gates/reviewer.ts` decides what its answer means.
import type { AgentEvent } from "../../agents/agent.ts";
import { reviewPrompt } from "../../agents/review-prompt.ts";
import { patchBetween } from "../../git/trees.ts";
import type { Step } from "../../plan/plan.ts";
import { addUsage } from "../../rules/claims.ts";
import { isUnavailable } from "../../rules/classify.ts";
import { type Attempt, recordOf } from "../../rules/state.ts";
import type { Change } from "../../rules/verification.ts";
import { withoutTokens } from "../../text/tokens.ts";
import type { ReviewerAnswer } from "../../verify/candidate.ts";
import type { ActiveRun } from "../active-run.ts";
import { attemptKey } from "../lease.ts";
import { AgentLog } from "./transcript.ts";
import { recordAvailability } from "./work.ts";

interface ReviewerRequest {
  reviewer: string;
  step: Step;
  attempt: Attempt;
  changes: Change[];
}

export async function askReviewer(
  run: ActiveRun,
  { reviewer, step, attempt, changes }: ReviewerRequest,
  signal: AbortSignal,
): Promise<ReviewerAnswer | "unavailable"> {
  const { lease, home, repository, agents, runner } = run;
  const { base, work, report } = attempt;
  const patch = work ? await patchBetween(repository, work.base, work.commit) : "";
  const files = changes.map(({ path }) => path);
  const instructions = [
    ...lease.state.corrections.map((text) => ({ text })),
    ...recordOf(lease.state, step.id).notes,
  ];
  const prompt = reviewPrompt(
    { step, instructions, patch, files, report },
    agents.named(reviewer).howToReport,
  );

  const logFile = home.attemptFile(lease.state.id, attempt.serial, "review.log");
  const log = new AgentLog(logFile, lease.secrets);
  const emit = (event: AgentEvent) => event.type === "output" && log.write(event.data);
  const start = work?.commit ?? base;
  const answer = await runner
    .run({ ...attemptKey(attempt), agent: reviewer, base, start, prompt, ref: null, signal, emit })
    .finally(() => log.close());

  const usage = addUsage(attempt.reviewUsage, answer.usage);
  lease.record({ type: "attempt.spent", ...attemptKey(attempt), reviewer, usage });
  signal.throwIfAborted();
  recordAvailability(run, reviewer, { usage, failure: answer.failure });
  return isUnavailable(answer.failure) ? "unavailable" : withoutTokens(answer);
}
