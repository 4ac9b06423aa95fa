import { UserError } from "../../errors.ts";
import type { Branch } from "../../git/branch.ts";
import { GitError } from "../../git/git.ts";
import type { Fact } from "../../rules/facts.ts";
import { type Attempt, changedSomething } from "../../rules/state.ts";
import { followsTip } from "../../rules/takeover.ts";
import type { Verification } from "../../rules/verification.ts";
import { short } from "../../text/clip.ts";
import { attemptKey, type Lease } from "../lease.ts";

/**
 * Moves the branch to the very commit that was verified, which completes the step. The store's lock
 * is held from the last look at the attempt until git returns, so a cancel or a correction either
 * comes first and stops the landing, or waits for it.
 */
export function land(
  lease: Lease,
  branch: Branch,
  attempt: Attempt,
  verification: Verification,
): void {
  // Store the verification first, so that a crash just after the branch moves leaves proof of it.
  lease.writeWhileOpen(attempt, () => [
    { type: "attempt.verified", ...attemptKey(attempt), verification },
  ]);
  // The landing itself need not be flushed to disk: a resumed run finds it again from that proof.
  lease.journal.unflushed(() =>
    lease.writeWhileOpen(attempt, ({ tip }) => move(branch, tip, attempt, verification)),
  );
}

function move(branch: Branch, tip: string, attempt: Attempt, verification: Verification): Fact[] {
  if (!followsTip({ ...attempt, verification }, tip))
    throw new Error(`${attempt.step} was verified on a commit that is not the tip.`);
  const landed: Fact = { type: "attempt.landed", ...attemptKey(attempt) };
  if (!changedSomething(verification)) return [landed];
  refuseIfCheckedOut(branch);
  try {
    branch.move(tip, verification.commit, attempt.step);
    return [landed];
  } catch (error) {
    const notes = error instanceof GitError ? undoStrayMove(branch, tip) : [];
    if (notes.length === 0) throw error;
    branch.move(tip, verification.commit, attempt.step);
    return [...notes, landed];
  }
}

/**
 * Puts the branch back at `tip` if something else has moved it, and returns the warning that says
 * so.
 */
export function undoStrayMove(branch: Branch, tip: string): Fact[] {
  const stray = branch.read();
  if (stray === tip) return [];
  refuseIfCheckedOut(branch);
  const kept = stray
    ? `moved to ${short(stray)}, which is kept as ${branch.keep(stray, "stray")}`
    : "deleted";
  branch.move(stray, tip, "undo a stray move");
  return [
    {
      type: "run.noted",
      text: `While the run was up, ${branch.name} was ${kept}. Proctor put it back.`,
      warning: true,
    },
  ];
}

function refuseIfCheckedOut(branch: Branch): void {
  if (!branch.isCheckedOut()) return;
  throw new UserError(
    `The branch ${branch.name} has been checked out, so proctor cannot move it; switch away and run again.`,
  );
}
