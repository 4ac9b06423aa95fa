import type { AgentEvent, Outcome } from "../agents/agent.ts";
import { reviewPrompt } from "../agents/review-prompt.ts";
import { changesBetween, patchBetween } from "../git/trees.ts";
import type { Step } from "../plan/plan.ts";
import { type AgentFailure, addUsage } from "../rules/claims.ts";
import { classify } from "../rules/classify.ts";
import { type Attempt, recordOf } from "../rules/state.ts";
import { withoutTokens } from "../text/tokens.ts";
import type { Context } from "./context.ts";
import { about } from "./lease.ts";
import { refuse } from "./submit.ts";
import { AgentLog } from "./transcript.ts";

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
  const files = work
    ? (await changesBetween(repository, work.base, work.commit)).map(({ path }) => path)
    : [];
  const instructions = [
    ...lease.state.corrections.map((text) => ({ text })),
    ...recordOf(lease.state, step.id).notes,
  ];
  const prompt = reviewPrompt(
    { step, instructions, patch, files, report },
    roster.named(reviewer).howToReport,
  );

  const log = new AgentLog(
    home.attemptFile(lease.state.id, attempt.serial, "review.log"),
    lease.secrets,
  );
  const emit = (event: AgentEvent) => event.type === "output" && log.write(event.data);
  const opinion = await runner
    .run({
      ...about(attempt),
      agent: reviewer,
      base,
      start: work?.commit ?? base,
      prompt,
      ref: null,
      signal,
      emit,
    })
    .finally(() => log.close());

  lease.record({
    type: "attempt.spent",
    ...about(attempt),
    reviewer,
    usage: addUsage(attempt.reviewUsage, opinion.usage),
  });
  signal.throwIfAborted();

  const disposition = classify(opinion.failure, {}, true);
  if (disposition.next === "excuse") return disposition.failure;
  const reason = withoutTokens(objectionIn(opinion));
  if (reason) refuse(context, attempt, { kind: "reviewer", reason, detail: "" });
  else lease.writeWhileOpen(attempt, () => [{ type: "attempt.reviewed", ...about(attempt) }]);
  return null;
}

/** Null only for consent, which a reviewer that broke down or cannot be understood has not given. */
function objectionIn({ report, failure }: Outcome): string | null {
  const objection = report.blocked ?? report.question;
  if (objection) return `The reviewer refused it: ${objection}`;
  if (failure) return `The reviewer gave no verdict. ${failure.message}`;
  return report.unreadable
    ? `The reviewer's verdict could not be read. Its report ${report.unreadable}`
    : null;
}
