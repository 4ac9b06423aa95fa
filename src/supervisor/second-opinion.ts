import type { AgentEvent } from "../agents/agent.ts";
import { reviewPrompt } from "../agents/review-prompt.ts";
import { patchBetween } from "../git/trees.ts";
import type { Step } from "../plan/plan.ts";
import { LogFile } from "../process/log-file.ts";
import { type AgentFailure, addUsage } from "../rules/claims.ts";
import { type Attempt, recordOf } from "../rules/state.ts";
import { dispose } from "../rules/submission.ts";
import type { Context } from "./context.ts";
import { about } from "./lease.ts";
import { refuse } from "./submit.ts";

/**
 * Has `reviewer` read a candidate. It can refuse it, and its silence only lets verification begin.
 * Resolves to the reviewer's failure if that was nobody's fault, and then the candidate still waits for it.
 */
export async function secondOpinion(
  context: Context,
  reviewer: string,
  step: Step,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<AgentFailure | null> {
  const { lease, home, repository, roster, runner } = context;
  const { base, work, report } = attempt;
  const patch = work ? await patchBetween(repository, work.base, work.commit) : "";
  const instructions = [...lease.state.corrections.map((text) => ({ text })), ...recordOf(lease.state, step.id).notes];
  const prompt = reviewPrompt({ step, instructions, patch, report }, roster.named(reviewer).howToReport);

  const log = new LogFile(home.attemptFile(lease.state.id, attempt.serial, "review.log"));
  const emit = (event: AgentEvent) => event.type === "output" && log.write(event.data);
  const opinion = await runner
    .run({ ...about(attempt), agent: reviewer, base, start: work?.commit ?? base, prompt, ref: null, signal, emit })
    .finally(() => log.close());

  lease.record({
    type: "attempt.spent",
    ...about(attempt),
    reviewer,
    usage: addUsage(attempt.reviewUsage, opinion.usage),
  });
  signal.throwIfAborted();

  const disposition = dispose(opinion.failure, {}, true);
  if (disposition.next === "excuse") return disposition.failure;
  const objection = opinion.report.blocked ?? opinion.report.question;
  // A reviewer that broke down has not read the change, and that must not pass for consent.
  const reason = objection
    ? `The reviewer refused it: ${objection}`
    : opinion.failure && `The reviewer gave no verdict. ${opinion.failure.message}`;
  if (reason) refuse(context, attempt, { kind: "reviewer", reason, detail: "" });
  else lease.writeWhileOpen(attempt, () => [{ type: "attempt.reviewed", ...about(attempt) }]);
  return null;
}
