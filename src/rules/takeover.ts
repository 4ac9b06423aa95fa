// When a person may take a step over, and what they start from.

import { UserError } from "../errors.ts";
import type { Check, Step } from "../plan/plan.ts";
import { few } from "../text/clip.ts";
import { asChecks, distinct, owedBy } from "./checks.ts";
import type { Work } from "./facts.ts";
import { Schedule } from "./schedule.ts";
import {
  type Attempt,
  type OpenedWorktree,
  type RunState,
  recordOf,
  type StepRecord,
  workToShow,
} from "./state.ts";
import { calledOffText, stepState } from "./step-state.ts";

/** Throws unless a person may work on `step`. `isLive` says whether a supervisor is up. */
export function requireOpenable(state: RunState, step: Step, isLive: boolean): void {
  const { id } = step;
  const record = recordOf(state, id);
  const current = stepState(step, record);
  if (current === "completed")
    throw new UserError(
      `${id} is completed. To change its work, reopen it first with \`proctor tell --step ${id} "…"\`.`,
    );
  if (current === "skipped" && step.calledOff)
    throw new UserError(`${calledOffText(step)} Change that in the plan, and run it first.`);
  if (current === "skipped")
    throw new UserError(
      step.done
        ? `${id} is ticked in the plan; untick it and run the plan first.`
        : `${id} was skipped; undo that first with \`proctor retry ${id}\`.`,
    );
  if (record.takeover) return;
  if (record.open || (isLive && record.keeping))
    throw new UserError(
      isLive
        ? `${id} is running. Wait for it, or stop it with \`proctor cancel --step ${id}\`, and open it then.`
        : `${id} was interrupted in the middle of an attempt. Run the plan again, which recovers that attempt, or give it up with \`proctor cancel --step ${id}\`.`,
    );
  const { unblocked } = new Schedule(state);
  if (unblocked.has(step)) return;
  const first = few([...unblocked].map((other) => other.id)).join(", ");
  throw new UserError(`${id} waits for earlier steps. Finish or skip them, starting at ${first}.`);
}

/** The latest edits for a step that have not landed. */
export function lastWork({ attempts, carry }: StepRecord): Work | null {
  const last = attempts.findLast(
    ({ work, onBranch, end }) => (work && !onBranch) || end?.as === "landed",
  );
  return last && last.end?.as !== "landed" ? workToShow(last) : carry;
}

/**
 * The worktree that `proctor open` gives again: the one that the person has, or one that they
 * handed back and that no attempt has overtaken since.
 */
export function worktreeToReuse(record: StepRecord): OpenedWorktree | null {
  const last = record.opened.at(-1);
  if (!last || record.takeover) return record.takeover;
  const later = record.attempts.slice(last.attemptsBefore);
  const isOvertaken = ({ work, byPerson, end }: Attempt) =>
    end?.as === "landed" || (work && !byPerson);
  return later.some(isOvertaken) ? null : last;
}

/** The checks that are a step's own: the plan's, its reviewer's, and those that it broke. */
export function ownChecks(state: RunState, step: Step): Check[] {
  const record = recordOf(state, step.id);
  return distinct([...step.checks, ...asChecks(record.reviewerChecks), ...owedBy(state, record)]);
}

/** What people have committed on the run's branch since its last landing. */
export function unverifiedWork({ landings, base, tip }: RunState): Work | null {
  const verified = landings.findLast(({ merged }) => !merged)?.commit ?? base;
  return verified === tip ? null : { base: verified, commit: tip };
}

/** The steps that were refused or taken over, and that a person's commit at the tip may finish. */
export function stepsACommitMayFinish(state: RunState): Step[] {
  return [...new Schedule(state).unblocked].filter((step) => {
    const { refusal, takeover, open, attempts } = recordOf(state, step.id);
    const wasTried = attempts.some(({ onBranch, work }) => onBranch && work?.commit === state.tip);
    return (refusal || takeover) && !open && !wasTried && ownChecks(state, step).length > 0;
  });
}

/**
 * Whether the branch may move from `tip` to the attempt's verified commit. That commit is a child
 * of the tip: either its only parent, or a person's commit that it merges.
 */
export function followsTip({ verification, onBranch, work }: Attempt, tip: string): boolean {
  if (verification?.parent === tip) return true;
  return Boolean(onBranch && work?.commit === tip && verification?.parent === work.base);
}
