// The second half of an attempt: its candidate goes through the merge queue, and lands or is refused.
import type { PLACEHOLDERS } from "../config/schema.ts";
import type { Check, Step } from "../plan/plan.ts";
import { distinct, lastingChecks, owedBy } from "../rules/checks.ts";
import type { Refusal } from "../rules/facts.ts";
import { afterRefusal } from "../rules/retry.ts";
import { type Attempt, recordOf } from "../rules/state.ts";
import type { Candidate } from "../verify/candidate.ts";
import type { Context } from "./context.ts";
import { land } from "./land.ts";
import { about } from "./lease.ts";

export function submit(
  context: Context,
  candidate: Candidate,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<void> {
  const { lease, branch, queue, planSource } = context;
  return queue.submit(candidate, signal, (verdict) => {
    planSource.adoptEdits(lease);
    if ("refusal" in verdict) refuse(context, attempt, verdict.refusal);
    else land(lease, branch, attempt, verdict.verification);
  });
}

export function refuse({ lease, settings }: Context, attempt: Attempt, refusal: Refusal): void {
  lease.writeWhileOpen(attempt, (state) => [
    afterRefusal(recordOf(state, attempt.step), attempt, refusal, settings.attempts),
  ]);
}

export function candidateOf(
  context: Context,
  step: Step,
  attempt: Attempt,
  baseline: Candidate["baseline"],
): Candidate {
  const { lease } = context;
  const record = recordOf(lease.state, step.id);
  const neighbourChecks = (): Check[] =>
    lease.state.landings.slice(attempt.landingsBefore).flatMap((landing) => {
      const neighbour = lease.journal.step(landing.step);
      return neighbour && recordOf(lease.state, landing.step).outcome?.state === "completed"
        ? lastingChecks(neighbour)
        : [];
    });
  return {
    step,
    work: attempt.work,
    checks: distinct([...step.checks, ...owedBy(lease.state, record)]),
    neighbourChecks,
    baseline,
    excused: attempt.testEditsApproved,
    mayBeEmpty: Boolean(attempt.report.no_change),
    provedBefore: record.reopened && record.landing?.grade === "checked",
    message: commitMessage(context, step, attempt),
    author: { run: lease.state.id, ...about(attempt), agent: attempt.agent },
  };
}

function commitMessage({ lease, settings }: Context, step: Step, attempt: Attempt): string {
  const values: Record<(typeof PLACEHOLDERS)[number], string> = {
    title: step.title,
    id: step.id,
    text: step.text,
    group: lease.state.plan.groups[step.group]?.title ?? "",
    plan: lease.state.planPath,
    agent: attempt.agent,
    attempt: String(attempt.number),
  };
  return settings.commitMessage.replace(/\{(\w+)\}/g, (_, key: keyof typeof values) => values[key]);
}
