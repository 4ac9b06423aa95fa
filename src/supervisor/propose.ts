// The first half of an attempt: an agent works, and what it returns is stored.
import type { Submission } from "../agents/attempt-runner.ts";
import { stepPrompt } from "../agents/prompt.ts";
import { attemptRef } from "../git/branch.ts";
import type { Step } from "../plan/plan.ts";
import type { AgentFailure } from "../rules/claims.ts";
import { classify } from "../rules/classify.ts";
import type { Fact } from "../rules/facts.ts";
import { withIgnoredFiles } from "../rules/ignored.ts";
import { afterRefusal } from "../rules/retry.ts";
import { type Attempt, isOpen, type RunState, recordOf } from "../rules/state.ts";
import { withoutTokens } from "../text/tokens.ts";
import { carryOver } from "./carry.ts";
import type { Context } from "./context.ts";
import { about } from "./lease.ts";
import { Transcript } from "./transcript.ts";

/** Resolves to null if the agent was cut short. `excuse` is its failure if that was not the step's fault. */
export async function propose(
  context: Context,
  step: Step,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<{ excuse: AgentFailure | null } | null> {
  const { lease, repository, roster, runner, socket } = context;
  const { state } = lease;
  const record = recordOf(state, step.id);
  const { start, carried } = await carryOver(repository, record.carry, attempt.base);
  const prompt = stepPrompt(
    { state, step, record, carried, documents: context.documents },
    runner.howToReport ?? roster.named(attempt.agent).howToReport,
  );
  const transcript = new Transcript(context, attempt, prompt);
  try {
    const { agent, base } = attempt;
    const ref = attemptRef(state.id, attempt.serial);
    const onEvidence = () => transcript.emit({ type: "activity", summary: "Sent evidence" });
    const submission = await socket.admit({ attempt, prompt, onEvidence }, (credential) =>
      runner.run({
        ...about(attempt),
        agent,
        base,
        start,
        prompt,
        ref,
        credential,
        signal,
        emit: transcript.emit,
      }),
    );
    transcript.storeUsage(submission.usage);
    const { unreadable } = submission.report;
    if (unreadable)
      transcript.emit({
        type: "output",
        data: `\n[Proctor ignored what it could not read. The agent's report ${unreadable}]\n`,
      });
    // Read first: a refusal or an excuse closes the attempt, and that aborts the signal too.
    const cutShort = signal.aborted;
    const excuse = await receive(context, attempt, submission, cutShort);
    return cutShort ? null : { excuse };
  } finally {
    transcript.close();
  }
}

/** The work is stored even if the attempt has been closed meanwhile: it will not land, but it is not lost. */
export async function receive(
  context: Pick<Context, "lease" | "repository" | "settings">,
  attempt: Attempt,
  submission: Submission,
  cutShort: boolean,
): Promise<AgentFailure | null> {
  const { lease, repository, settings } = context;
  const { commit, report, failure, ignored = [] } = withoutTokens(submission);
  const disposition = withIgnoredFiles(
    classify(failure, report, commit !== null),
    recordOf(lease.state, attempt.step),
    ignored,
    settings.attempts,
  );
  const { unreadable: _, ...claims } = report;
  const tree = commit && (await repository.objects.commit(commit)).tree;
  const subject = about(attempt);

  const decide = (state: RunState): Fact[] => {
    const open = isOpen(state, attempt);
    const work = commit ? { base: attempt.base, commit } : null;
    const proposed = open && !cutShort && disposition.next === "verify";
    const returned: Fact = {
      type: "attempt.returned",
      ...subject,
      work,
      report: claims,
      proposed,
      ...(ignored.length > 0 && { ignored }),
    };
    if (!open || proposed) return [returned];
    if (cutShort || disposition.next === "verify")
      return [returned, { type: "attempt.dropped", ...subject, why: "the run was interrupted" }];
    if (disposition.next === "excuse")
      return [returned, { type: "attempt.dropped", ...subject, why: disposition.failure.message }];
    if (disposition.next === "ask") {
      return [
        returned,
        {
          type: "attempt.asked",
          ...subject,
          question: { id: `q${attempt.serial}`, text: disposition.question },
        },
      ];
    }
    const refusal = {
      ...disposition.refusal,
      signature:
        failure?.kind === "crashed" || !failure ? `${tree} ${disposition.refusal.kind}` : undefined,
    };
    return [
      returned,
      afterRefusal(recordOf(state, attempt.step), attempt, refusal, settings.attempts),
    ];
  };
  // A candidate's commit is not flushed by git either, and its worktree's ticket says the same.
  if (disposition.next === "verify") lease.journal.unflushed(() => lease.write(decide));
  else lease.write(decide);
  return disposition.next === "excuse" ? disposition.failure : null;
}
