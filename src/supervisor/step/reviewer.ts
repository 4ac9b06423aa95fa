// Starts the reviewer on a candidate. `verify/gates/reviewer.ts` decides what its answer means.

import type { AgentEvent, Outcome } from "../../agents/agent.ts";
import { narrativeOf } from "../../agents/prompt.ts";
import { memoryFor } from "../../agents/prompt-memory.ts";
import { reviewPrompt, VERDICT_REMINDER } from "../../agents/review-prompt.ts";
import { patchBetween } from "../../git/trees.ts";
import type { Check, Step } from "../../plan/plan.ts";
import { awakeNow } from "../../process/stopwatch.ts";
import { Throttle } from "../../process/throttle.ts";
import { asChecks, distinct } from "../../rules/checks.ts";
import { type AgentFailure, addUsage, type Usage } from "../../rules/claims.ts";
import { isUnavailable } from "../../rules/classify.ts";
import { type Attempt, type Note, recordOf } from "../../rules/state.ts";
import type { Change, Doubt } from "../../rules/verification.ts";
import { withoutTokens } from "../../text/tokens.ts";
import type { ReviewerAnswer } from "../../verify/candidate.ts";
import type { ActiveRun } from "../active-run.ts";
import { attemptKey } from "../lease.ts";
import { AgentLog, USAGE_INTERVAL_MS } from "./transcript.ts";
import { recordAvailability } from "./work.ts";

interface ReviewerRequest {
  reviewer: string;
  step: Step;
  attempt: Attempt;
  changes: Change[];
  checks: Check[];
  doubts: Doubt[];
}

/**
 * A reviewer that owes a verdict and gives none, or that fails before its model answers, is asked
 * once more. A second time is no fault of the step: the reviewer counts as unusable, and the
 * candidate waits.
 */
export async function askReviewer(
  run: ActiveRun,
  request: ReviewerRequest,
  signal: AbortSignal,
): Promise<ReviewerAnswer | "unavailable"> {
  const { lease, home, agents, runner } = run;
  const { reviewer, step, attempt } = request;
  const { base, work } = attempt;
  const start = work?.commit ?? base;
  const prompt = await promptFor(run, request);

  const logFile = home.attemptFile(lease.state.id, attempt.serial, "review.log");
  const log = new AgentLog(logFile, lease.secrets);
  let usage = attempt.reviewUsage;
  const ask = async (prompt: string) => {
    const key = attemptKey(attempt);
    const before = usage;
    let since = awakeNow();
    // Its spend is stored while it works, so that a kill does not hide it from the caps.
    const updates = new Throttle(USAGE_INTERVAL_MS, () => {
      const ms = Math.round(awakeNow() - since);
      lease.record({ type: "attempt.spent", ...key, reviewer, usage, ms });
      since += ms;
    });
    const note = (reported: Usage) => {
      const { tokens, costUsd } = addUsage(before, reported);
      usage = {
        tokens: reported.tokens === null ? usage.tokens : tokens,
        costUsd: reported.costUsd === null ? usage.costUsd : costUsd,
      };
      updates.request();
    };
    const emit = (event: AgentEvent) => {
      if (event.type === "output") log.write(event.data);
      else if (event.type === "usage") note(event.usage);
    };
    const assignment = { ...key, agent: reviewer, base, start, prompt, ref: null, signal, emit };
    const answer = await runner
      .run(assignment)
      .then((answer) => {
        note(answer.usage);
        return answer;
      })
      .finally(() => updates.flush());
    signal.throwIfAborted();
    return withoutTokens(answer);
  };
  const isSilent = ({ failure, report }: Outcome) =>
    agents.named(reviewer).mustStateConsent &&
    !(failure || report.approved || report.blocked || report.question || report.unreadable);
  const answer = await ask(prompt)
    .then((first) => (first.failure?.unanswered ? ask(prompt) : first))
    .then((first) => (isSilent(first) ? ask(`${prompt}\n\n${VERDICT_REMINDER}`) : first))
    .finally(() => log.close());

  const silence: AgentFailure = {
    kind: "unusable",
    message: `As the reviewer of ${step.id}, it twice ended without a verdict. The work is kept; run the plan again, with another --reviewer if need be.`,
  };
  const failure: AgentFailure | null = isSilent(answer)
    ? silence
    : answer.failure?.unanswered
      ? { ...answer.failure, kind: "unusable" }
      : answer.failure;
  recordAvailability(run, reviewer, { usage, failure });
  if (isUnavailable(failure)) return "unavailable";

  // A reviewer's check goes into a receipt, so one that holds a secret is not used.
  const { check, ...rest } = answer.report;
  const report = check && lease.secrets.mask(check) !== check ? rest : answer.report;
  return { commit: start, report, failure, note: (text) => lease.note(`${step.id}: ${text}`) };
}

async function promptFor(
  { lease: { state, secrets }, repository, agents }: ActiveRun,
  { reviewer, step, attempt: { work, report }, changes, checks, doubts }: ReviewerRequest,
): Promise<string> {
  const input = {
    ...{ step, doubts, report },
    background: narrativeOf(state.plan, step),
    instructions: [
      ...state.corrections.map((text): Note => ({ kind: "correction", text })),
      ...recordOf(state, step.id).notes,
    ],
    otherAnswers: memoryFor(state, step, secrets).answers,
    checks: distinct([...checks, ...asChecks(state.options?.checks ?? [])]),
    patch: work ? await patchBetween(repository, work.base, work.commit) : "",
    files: changes.map(({ path }) => path),
  };
  return reviewPrompt(input, agents.named(reviewer).howToReport);
}
