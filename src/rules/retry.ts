import { sentence } from "../text/clip.ts";
import type { AttemptFact, Refusal } from "./facts.ts";
import type { Attempt, StepRecord } from "./state.ts";

/**
 * A step fails early once this many attempts in a row made the same change and failed the same way.
 */
export const MAX_IDENTICAL_FAILURES = 3;
/**
 * How many of a step's collisions cost no attempt. A step that keeps colliding is soon run alone, so
 * this is only a backstop.
 */
const MAX_FREE_COLLISIONS = 5;
/** How many attempts a full disk excuses. More would suggest that the step itself fills it. */
const MAX_FREE_FULL_DISKS = 5;
/** How many lost workers cost a step no attempt. More would suggest that the step ends them. */
const MAX_FREE_LOST_WORKERS = 3;
const LOOPING_MESSAGE = `The last ${MAX_IDENTICAL_FAILURES} attempts came to the same result, so more would not help.`;

/**
 * What follows from refusing `attempt`: another try, the step's failure, or a question for a
 * person.
 */
export function afterRefusal(
  record: StepRecord,
  attempt: Attempt,
  refusal: Refusal,
  allowed: number,
): AttemptFact {
  const subject = { step: attempt.step, attempt: attempt.number };
  // A person's work costs no attempt. They mend it themselves, or approve what a guard found.
  if (attempt.byPerson)
    return refusal.kind === "guard"
      ? { type: "attempt.held", ...subject, refusal }
      : { type: "attempt.refused", ...subject, refusal, last: false };
  if (refusal.collided && record.collisions.length < MAX_FREE_COLLISIONS)
    return { type: "attempt.refused", ...subject, refusal, last: false, free: true };
  const fullDisks = record.attempts.filter(({ diskWasFull }) => diskWasFull).length;
  if (attempt.diskWasFull && fullDisks <= MAX_FREE_FULL_DISKS) {
    const reason = `${sentence(refusal.reason)} The disk was full, so this costs no attempt.`;
    const excused = { ...refusal, reason, signature: undefined };
    return { type: "attempt.refused", ...subject, refusal: excused, last: false, free: true };
  }
  const looping = isLooping(record, refusal);
  const last = refusal.kind === "blocked" || looping || isLastAttempt(record, attempt, allowed);
  if (refusal.kind === "guard" && (last || attempt.report.test_change)) {
    return { type: "attempt.held", ...subject, refusal };
  }
  const advice = [
    ...(looping ? [LOOPING_MESSAGE] : []),
    ...(last && failsReviewerCheck(record, refusal)
      ? [`If the reviewer's check is wrong, \`proctor tell --step ${attempt.step}\` drops it.`]
      : []),
  ];
  const reason =
    advice.length > 0 ? [sentence(refusal.reason), ...advice].join(" ") : refusal.reason;
  return { type: "attempt.refused", ...subject, refusal: { ...refusal, reason }, last };
}

/** Whether the step may lose one more worker without spending an attempt. */
export function mayLoseWorker({ attempts }: StepRecord): boolean {
  return attempts.filter(({ workerLost }) => workerLost).length < MAX_FREE_LOST_WORKERS;
}

export function isLastAttempt(record: StepRecord, attempt: Attempt, allowed: number): boolean {
  return !attempt.fannedOut && record.used + 1 >= allowed;
}

/** Whether the refusal is due to a check that the reviewer added to the step. */
function failsReviewerCheck({ reviewerChecks }: StepRecord, refusal: Refusal): boolean {
  const failed = (refusal.results ?? []).filter(({ passed }) => !passed);
  return refusal.check !== undefined || failed.some(({ check }) => reviewerChecks.includes(check));
}

function isLooping(record: StepRecord, { kind, signature }: Refusal): boolean {
  if (kind === "proof" || !signature || record.used < MAX_IDENTICAL_FAILURES - 1) return false;
  const earlier = record.attempts.flatMap(({ end }) =>
    end?.as === "refused" ? [end.refusal.signature] : [],
  );
  return (
    earlier.length >= MAX_IDENTICAL_FAILURES - 1 &&
    earlier.slice(1 - MAX_IDENTICAL_FAILURES).every((other) => other === signature)
  );
}
