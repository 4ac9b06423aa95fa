// The first stage of an attempt: an agent works, and what it returns is stored.

import type { Outcome } from "../../agents/agent.ts";
import type { Submission } from "../../agents/attempt-runner.ts";
import { stepPrompt } from "../../agents/prompt.ts";
import { memoryFor } from "../../agents/prompt-memory.ts";
import { attemptRef } from "../../git/branch.ts";
import type { Repository } from "../../git/repository.ts";
import { retryingGit } from "../../git/retry.ts";
import type { Step } from "../../plan/plan.ts";
import { askedPaths } from "../../rules/asked-paths.ts";
import { unenforceableCaps } from "../../rules/availability.ts";
import type { Report } from "../../rules/claims.ts";
import { classify, isUnavailable } from "../../rules/classify.ts";
import type { Fact } from "../../rules/facts.ts";
import { withIgnoredFiles } from "../../rules/ignored.ts";
import {
  afterRefusal,
  isLastAttempt,
  MAX_IDENTICAL_FAILURES,
  mayLoseWorker,
} from "../../rules/retry.ts";
import { type Attempt, isOpen, type RunState, recordOf } from "../../rules/state.ts";
import { withoutTokens } from "../../text/tokens.ts";
import { findByFormat } from "../../verify/credentials/formats.ts";
import { type ActiveRun, chooseAgent, type LeasedRun, requireRoom } from "../active-run.ts";
import { attemptKey } from "../lease.ts";
import { confirmedBreakdown, refundAttempts } from "./breakdown.ts";
import { carryOver } from "./carry-over.ts";
import { Transcript } from "./transcript.ts";

export async function runAgent(
  run: ActiveRun,
  step: Step,
  attempt: Attempt,
  signal: AbortSignal,
  onUnderWay: () => void,
): Promise<void> {
  const { lease, agents, runner, socket, documents, conventions } = run;
  const { state } = lease;
  const { agent, base, active: hasBegun } = attempt;
  const record = recordOf(state, step.id);
  requireRoom(run);
  const { start, carried } = await carryOver(run.verifier.tools, record.carry, base, signal);
  const prompt = stepPrompt(
    {
      state,
      step,
      record,
      carried,
      documents,
      conventions,
      memory: memoryFor(state, step, lease.secrets),
    },
    runner.howToReport ?? agents.named(agent).howToReport,
  );
  const transcript = new Transcript(run, attempt, prompt);
  try {
    const { emit } = transcript;
    const ref = attemptRef(state.id, attempt.serial);
    const assignment = { ...attemptKey(attempt), agent, base, start, prompt, ref, signal, emit };
    const onEvidence = () => emit({ type: "activity", summary: "Sent evidence" });
    const obstacle = () => {
      const choice = chooseAgent(run, [agent], step.id);
      return "obstacle" in choice ? choice.obstacle : null;
    };
    const submission = await socket.admit({ attempt, prompt, onEvidence }, (credential) =>
      runner.run({
        ...assignment,
        asked: askedPaths(state, step, record),
        credential,
        obstacle,
        hasBegun,
        onUnderWay,
      }),
    );
    await lease.untilUnlocked(signal);
    const usage = transcript.storeUsage(submission.usage);
    const { unreadable } = submission.report;
    if (unreadable) {
      const data = `\n[Proctor ignored what it could not read. The agent's report ${unreadable}]\n`;
      emit({ type: "output", data });
    }
    // Read before storing, since storing a refusal closes the attempt and so aborts the signal too.
    const wasAborted = signal.aborted;
    if (recordOf(lease.state, step.id).keeping && !submission.commit)
      lease.note(`${step.id}: its agent handed in no edits, so there are none to keep.`);
    await storeOutcome(run, attempt, start, await withoutSecrets(submission), wasAborted);
    if (!wasAborted && !submission.setAside && !submission.workerLost)
      recordAvailability(run, agent, withoutTokens({ ...submission, usage }));
  } finally {
    transcript.close();
  }
}

/** Stores a submission. If it shows that the agent cannot work, its failure is not the step's. */
async function storeOutcome(
  run: ActiveRun,
  attempt: Attempt,
  start: string,
  submission: Submission,
  wasAborted: boolean,
): Promise<void> {
  const { lease, repository, settings } = run;
  const { commit, report, failure } = submission;
  const tree = await treeOf(repository, commit);
  const changed = failure !== null && tree !== null && tree !== (await treeOf(repository, start));

  // Nothing below waits, so that of two attempts that end together, the second sees the first.
  const allowed = Math.min(settings.attempts, MAX_IDENTICAL_FAILURES);
  const last = isLastAttempt(recordOf(lease.state, attempt.step), attempt, allowed);
  const isTelling =
    !wasAborted && !submission.diskWasFull && !(failure && (attempt.fannedOut || report.blocked));
  const ended = isTelling ? { attempt, failure, changed, last } : null;
  const breakdown = confirmedBreakdown(run, attempt, ended);
  const agentAtFault = breakdown?.attempts.includes(attempt) ?? false;
  writeSubmission(run, attempt, submission, { tree, wasAborted, agentAtFault });
  if (breakdown) refundAttempts(run, attempt.agent, breakdown);
}

/** Stores the submission of an agent that ended before the run's last process died. */
export async function storeSubmission(
  run: LeasedRun,
  attempt: Attempt,
  submission: Submission,
): Promise<void> {
  const tree = await treeOf(run.repository, submission.commit);
  writeSubmission(run, attempt, await withoutSecrets(submission), { tree });
}

async function withoutSecrets(submission: Submission): Promise<Submission> {
  const masked = withoutTokens(submission);
  return { ...masked, report: await withoutCredentials(masked.report) };
}

async function treeOf(repository: Repository, commit: string | null): Promise<string | null> {
  if (!commit) return null;
  return (await retryingGit(repository, undefined, () => repository.objects.commit(commit))).tree;
}

interface Circumstances {
  /** The tree of the submission's commit. */
  tree: string | null;
  wasAborted?: boolean;
  agentAtFault?: boolean;
}

/**
 * Stores what an agent returned, and closes the attempt unless the work goes on to be verified.
 * The work is stored even if the attempt was closed meanwhile: it will not land, but is not lost.
 */
function writeSubmission(
  { lease, settings }: LeasedRun,
  attempt: Attempt,
  { commit, report, failure, models, ignored = [], diskWasFull, workerLost, setAside }: Submission,
  { tree, wasAborted, agentAtFault }: Circumstances,
): void {
  const record = recordOf(lease.state, attempt.step);
  const isFree = agentAtFault || setAside || (workerLost && mayLoseWorker(record));
  const result = withIgnoredFiles(
    failure && isFree
      ? { next: "unavailable", failure }
      : classify(failure, report, commit !== null),
    record,
    ignored,
    settings.attempts,
  );
  const { unreadable: _, ...claims } = report;
  const key = attemptKey(attempt);

  const closingFact = (state: RunState): Fact => {
    if (wasAborted || result.next === "verify")
      return { type: "attempt.dropped", ...key, why: "the run was interrupted" };
    if (result.next === "unavailable")
      return { type: "attempt.dropped", ...key, why: result.failure.message };
    if (result.next === "ask") {
      const question = { id: `q${attempt.serial}`, text: result.question };
      return { type: "attempt.asked", ...key, question };
    }
    // A stall or a timeout may go differently next time, so it never counts as a repeat.
    const isRepeatable = !failure || failure.kind === "crashed";
    const signature = isRepeatable ? `${tree} ${result.refusal.kind}` : undefined;
    return afterRefusal(
      recordOf(state, attempt.step),
      { ...attempt, diskWasFull },
      { ...result.refusal, signature },
      settings.attempts,
    );
  };
  const decide = (state: RunState): Fact[] => {
    const open = isOpen(state, attempt);
    const proposed = open && !wasAborted && result.next === "verify";
    const returned: Fact = {
      type: "attempt.returned",
      ...key,
      work: commit ? { base: attempt.base, commit } : null,
      report: claims,
      proposed,
      ...(ignored.length > 0 && { ignored }),
      ...(models && { models }),
      ...(diskWasFull && { diskWasFull }),
      ...(workerLost && { workerLost }),
    };
    return open && !proposed ? [returned, closingFact(state)] : [returned];
  };
  // A candidate need not be flushed to disk: after a crash, it is recovered from its worktree.
  if (result.next === "verify") lease.journal.unflushed(() => lease.write(decide));
  else lease.write(decide);
}

/**
 * Masks whatever has the format of a credential in the texts that are passed on to other agents,
 * commits or reports. The secrets that proctor already knows are masked in every fact.
 */
async function withoutCredentials(report: Report): Promise<Report> {
  const masked = { ...report };
  for (const key of ["summary", "notes", "commit_message", "no_change", "unprovable"] as const)
    for (const { value } of await findByFormat(report[key] ?? ""))
      masked[key] = masked[key]?.replaceAll(value, "***");
  return masked;
}

/**
 * Backs off from an agent that is rate-limited, and warns if it does not report the cost or tokens
 * that a cap needs.
 */
export function recordAvailability(
  { lease, settings, availability }: ActiveRun,
  agent: string,
  { usage, failure }: Pick<Outcome, "usage" | "failure">,
): void {
  const outage = isUnavailable(failure) ? failure : null;
  const until = availability.observe(agent, outage, Date.now());
  if (until !== null) lease.record({ type: "run.rested", agent, until });
  // An agent that failed may not have come as far as reporting its figures.
  if (failure) return;
  const reports = { cost: usage.costUsd !== null, tokens: usage.tokens !== null };
  for (const warning of unenforceableCaps(settings, agent, reports)) lease.warn(warning);
}
