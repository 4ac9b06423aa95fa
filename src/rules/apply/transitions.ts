// The changes to a step's record that several kinds of fact have in common.
import type { AttemptEnd, StepRecord } from "../state.ts";

/** Ends the step's open attempt, if it has one, so that its work can no longer land. */
export function closeAttempt(record: StepRecord, end: AttemptEnd, at: number): void {
  if (!record.open) return;
  record.open.end = end;
  record.open.endedAt = at;
  record.open = null;
}

/**
 * Discards all work that was begun under the step's old instructions. An open question stays open.
 */
export function discardWork(record: StepRecord, why: string, at: number): void {
  closeAttempt(record, { as: "dropped", why }, at);
  if (record.waiting?.for === "test-change") record.waiting = null;
  record.carry = null;
  record.keeping = null;
  record.refusal = record.owes.length > 0 ? record.refusal : null;
}

/**
 * Stops the work that a person has corrected. With `keep`, the next attempt starts from that work,
 * and is still told why an earlier one was refused.
 */
export function correctWork(record: StepRecord, { keep, at }: { keep?: true; at: number }): void {
  const { open, carry, refusal, keeping } = record;
  discardWork(record, "a correction arrived", at);
  if (keep) update(record, { carry, refusal, keeping: open?.returnedAt === null ? open : keeping });
}

/** Lets a step run again, with all of its attempts. */
export function resetAttempts(record: StepRecord): void {
  if (record.outcome?.state === "completed") record.reopened = true;
  record.outcome = null;
  record.used = 0;
  record.collisions = [];
}

/** Stops all work on a step, and withdraws whatever it was waiting for. */
export function stopStep(
  record: StepRecord,
  outcome: StepRecord["outcome"],
  why: string,
  at: number,
): void {
  discardWork(record, why, at);
  record.waiting = null;
  record.outcome = outcome;
}

/** Like `Object.assign`, but the compiler checks the names and types of the fields. */
export function update<T extends object>(target: T, changes: Partial<NoInfer<T>>): void {
  Object.assign(target, changes);
}
