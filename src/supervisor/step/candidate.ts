// Gathers from the store all that the verifier needs to know about an attempt's work.
import { changesBetween } from "../../git/trees.ts";
import type { Check, Step } from "../../plan/plan.ts";
import { checkId, lastingChecksIn } from "../../rules/checks.ts";
import { commitMessage } from "../../rules/commit-message.ts";
import { isLastAttempt } from "../../rules/retry.ts";
import { type Attempt, needsReview, type RunState, recordOf } from "../../rules/state.ts";
import { stepsIn } from "../../rules/step-state.ts";
import { ownChecks } from "../../rules/takeover.ts";
import type { Candidate } from "../../verify/candidate.ts";
import type { ActiveRun } from "../active-run.ts";
import { attemptKey } from "../lease.ts";
import { askReviewer } from "./reviewer.ts";

export async function candidateOf(
  run: ActiveRun,
  step: Step,
  attempt: Attempt,
  baseline: Candidate["baseline"],
  signal: AbortSignal,
): Promise<Candidate> {
  const { lease, repository, settings } = run;
  const { work } = attempt;
  const changes = work ? await changesBetween(repository, work.base, work.commit) : [];
  const record = recordOf(lease.state, step.id);
  const checks = ownChecks(lease.state, step);
  const failedBefore = checksFailedBefore(lease.state, step);
  const reviewer = needsReview(attempt) ? settings.reviewer : undefined;
  return {
    step,
    corrections: [...lease.state.corrections, ...record.notes.map(({ text }) => text)],
    work,
    isOnBranch: attempt.onBranch,
    changes,
    checks,
    neighbourChecks: () => [...failedBefore, ...checksLandedSince(run, attempt)],
    agentMs: (attempt.returnedAt ?? attempt.startedAt) - attempt.startedAt,
    baseline,
    askReviewer: reviewer
      ? (doubts) => askReviewer(run, { reviewer, step, attempt, changes, checks, doubts }, signal)
      : null,
    evidence: {},
    testEditsApproved: attempt.testEditsApproved,
    credentialsApproved: attempt.credentialsApproved,
    mayBeEmpty: Boolean(attempt.report.no_change),
    checkedBefore: record.reopened && record.landing?.grade === "checked",
    earlierLandings: record.landing
      ? lease.state.landings.filter((landing) => landing.step === step.id)
      : [],
    proofPolicy: proofPolicyOf(run, step, attempt),
    message: messageOf(run, step, attempt),
    author: { run: lease.state.id, ...attemptKey(attempt), agent: attempt.agent },
  };
}

function proofPolicyOf(
  { lease, settings }: ActiveRun,
  step: Step,
  attempt: Attempt,
): Candidate["proofPolicy"] {
  if (!settings.requireProof || step.needsNoProof) return "afterwards";
  // A person's approval of a held candidate is for that very candidate, and a retry would lose it.
  const isFinal =
    attempt.byPerson ||
    attempt.report.unprovable ||
    attempt.testEditsApproved ||
    isLastAttempt(recordOf(lease.state, step.id), attempt, settings.attempts);
  return isFinal ? "review" : "refuse";
}

/** A step that an earlier attempt broke is still a neighbour, though the new agent has seen it. */
function checksFailedBefore(state: RunState, step: Step): Check[] {
  const failed = new Set(
    recordOf(state, step.id)
      .attempts.flatMap(({ end }) => (end?.as === "refused" && end.refusal.results) || [])
      .filter(({ passed }) => !passed)
      .map(({ check }) => check),
  );
  if (failed.size === 0) return [];
  return stepsIn(state, "completed")
    .flatMap((other) => lastingChecksIn(state, other))
    .filter((check) => failed.has(checkId(check)));
}

function checksLandedSince({ lease }: ActiveRun, attempt: Attempt): Check[] {
  return lease.state.landings.slice(attempt.landingsBefore).flatMap((landing) => {
    const step = lease.journal.step(landing.step);
    const isCompleted = recordOf(lease.state, landing.step).outcome?.state === "completed";
    return step && isCompleted ? lastingChecksIn(lease.state, step) : [];
  });
}

function messageOf({ lease, settings }: ActiveRun, step: Step, attempt: Attempt): string {
  return commitMessage(settings.commitMessage, {
    title: step.title,
    id: step.id,
    text: step.text,
    group: lease.state.plan.groups[step.group]?.title ?? "",
    plan: lease.state.planPath,
    agent: attempt.agent,
    attempt: String(attempt.number),
    message: attempt.report.commit_message ?? "",
    summary: attempt.report.summary ?? "",
  });
}
