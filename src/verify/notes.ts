// Writes what proctor measured for each landing as a git note. The commit's message cannot hold
// that, since it is written before verification.

import type { Repository } from "../git/repository.ts";
import type { Usage } from "../rules/claims.ts";
import { NO_FILE } from "../rules/review.ts";
import { changedSomething, type Landing, type RunState, recordOf } from "../rules/state.ts";
import { proofStatus, totalSpent } from "../rules/status.ts";

export const NOTES_REF = "refs/notes/proctor";

export function receiptOf(state: RunState, landing: Landing) {
  const { step, commit, grade, results } = landing;
  const record = recordOf(state, step);
  const attempt = record.attempts[landing.attempt - 1];
  const guarded = state.edits.filter(
    (edit) => edit.landing === landing && (edit.before || edit.status !== "allowed"),
  );
  // The cost of a landing includes all the attempts that led to it, and their reviewers.
  const earlier = record.attempts
    .slice(0, landing.attempt - 1)
    .findLast(({ end }) => end?.as === "landed");
  const spent = (key: keyof Usage) =>
    totalSpent(record.attempts.slice(earlier?.number ?? 0, landing.attempt), key);
  return {
    run: state.id,
    step,
    attempt: landing.attempt,
    agent: attempt?.agent,
    commit,
    grade,
    reviewed: Boolean(attempt?.reviewed),
    ...proofStatus(landing),
    checks: results.map(({ check, passed, exitCode, durationMs, flaky = false, machine }) => ({
      check,
      passed,
      exitCode,
      durationMs,
      flaky,
      ...(machine && { machine }),
    })),
    guardedFiles: guarded.map(({ path, status }) => ({ path, status })),
    approvals: [
      ...(record.approved ? ["start"] : []),
      ...(attempt?.testEditsApproved ? ["test change"] : []),
      ...guarded
        .filter(({ approved }) => approved)
        .map(({ path }) => (path === NO_FILE ? "effect on test results" : `edit to ${path}`)),
      ...(landing.proofReview === "approved" ? ["lack of proof"] : []),
    ],
    costUsd: spent("costUsd"),
    tokens: spent("tokens"),
  };
}

/** Writes the note of every landing, in one commit of the notes ref. */
export async function writeNotes({ git, objects }: Repository, state: RunState): Promise<void> {
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const notes = state.landings
    .filter(changedSomething)
    .map(
      (landing) =>
        `N inline ${landing.commit}\n${data(`${JSON.stringify(receiptOf(state, landing), null, 2)}\n`)}`,
    );
  if (notes.length === 0) return;

  // Another run may add its own notes meanwhile, and git then refuses the update.
  for (let tries = 5; tries > 0; tries--) {
    const previous = await objects.info(NOTES_REF);
    const header = `commit ${NOTES_REF}\ncommitter proctor <proctor@localhost> now\n${data(`Receipts of ${state.branch}`)}`;
    const input = `${header}${previous ? `from ${previous.id}\n` : ""}${notes.join("")}`;
    const { status } = await git.run(["fast-import", "--quiet", "--date-format=now"], {
      input,
      allow: tries > 1 ? [1] : [],
    });
    if (status === 0) return;
  }
}
