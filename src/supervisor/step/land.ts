import type { Branch } from "../../git/branch.ts";
import { GitError, GitTimeout } from "../../git/git.ts";
import type { Fact } from "../../rules/facts.ts";
import { type Attempt, changedSomething } from "../../rules/state.ts";
import { followsTip } from "../../rules/takeover.ts";
import type { Verification } from "../../rules/verification.ts";
import { short } from "../../text/clip.ts";
import { useOf } from "../branch-hold.ts";
import { attemptKey, type Lease } from "../lease.ts";

/**
 * Moves the branch to the very commit that was verified, which completes the step. A branch that a
 * person is using is not moved, and the attempt stays open.
 *
 * From the `moving` fact until the landing ends, other processes wait to write to this run, and edits
 * to the plan wait too. So a cancel or a correction either comes first and stops the landing, or waits
 * for it. The store's lock is not held while git runs, so a landing that is stuck or suspended holds
 * up no other run.
 */
export async function land(
  lease: Lease,
  branch: Branch,
  attempt: Attempt,
  verification: Verification,
): Promise<void> {
  const verified = { type: "attempt.verified", ...attemptKey(attempt), verification } as const;
  // Store the verification first, so that a crash just after the branch moves leaves proof of it.
  if (!lease.writeWhileOpen(attempt, () => [{ ...verified, moving: true }])) return;
  let facts: Fact[] = [];
  try {
    const isHeld = changedSomething(verification) && branch.isCheckedOut();
    if (!isHeld) facts = await move(branch, lease.state.tip, attempt, verification);
  } finally {
    // The landing need not be flushed to disk: a resumed run finds it again from that proof.
    lease.journal.unflushed(() => lease.record(...(facts.length > 0 ? facts : [verified])));
  }
}

async function move(
  branch: Branch,
  tip: string,
  attempt: Attempt,
  verification: Verification,
): Promise<Fact[]> {
  if (!followsTip({ ...attempt, verification }, tip))
    throw new Error(`${attempt.step} was verified on a commit that is not the tip.`);
  const landed: Fact = { type: "attempt.landed", ...attemptKey(attempt) };
  if (!changedSomething(verification)) return [landed];
  try {
    await branch.move(tip, verification.commit, attempt.step);
    return [landed];
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // Git may have moved the branch, and failed or hung afterwards.
    if (branch.holds(verification.commit)) return [landed];
    if (error instanceof GitTimeout) throw error;
    if (useOf(branch, tip)) return [];
    const notes = undoStrayMove(branch, tip);
    if (notes.length === 0) throw error;
    await branch.move(tip, verification.commit, attempt.step);
    return [...notes, landed];
  }
}

/**
 * Puts the branch back at `tip` if something else has moved it, and returns the warning that says
 * so. A branch that a person is using is left where it is.
 */
export function undoStrayMove(branch: Branch, tip: string): Fact[] {
  const stray = branch.read(tip);
  if (stray === tip || useOf(branch, tip)) return [];
  const kept = stray
    ? `moved to ${short(stray)}, which is kept as ${branch.keep(stray, "stray")}`
    : "deleted";
  branch.moveSync(stray, tip, "undo a stray move");
  return [
    {
      type: "run.noted",
      text: `While the run was up, ${branch.name} was ${kept}. Proctor put it back.`,
      warning: true,
    },
  ];
}
