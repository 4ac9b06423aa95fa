// Tells an agent that cannot work at all from a step that it fails at, without knowing what its
// words mean. A false start is an attempt that failed and changed no file. When false starts end in
// the same words on different steps, and the agent does no work meanwhile, the agent is at fault.
import type { AgentFailure } from "./claims.ts";
import type { Attempt } from "./state.ts";

/** How many steps must fail alike. Two may well fail for one cause of their own. */
const STEPS_ALIKE = 3;
/** Fewer are needed if no model answered, since the agent then never began on the step. */
const STEPS_ALIKE_UNANSWERED = 2;
/** Only the end of a message is compared, since its start may have been cut at any point. */
const WORDS_COMPARED = 20;

/** An attempt whose agent has just ended. */
export interface EndedAttempt {
  attempt: Pick<Attempt, "step" | "number" | "startedAt">;
  failure: AgentFailure | null;
  /** The files differ from those that the agent was given. */
  changed: boolean;
  /** The step has no attempt left after this one. */
  last: boolean;
}

/** The finding that an agent cannot work. */
export interface Breakdown {
  /** The failure's message, which holds the agent's own words. */
  message: string;
  /** The one step that it is known for. Null if it holds for every step. */
  step: string | null;
  /** The attempts that failed in this way, oldest first. */
  attempts: EndedAttempt["attempt"][];
}

/** The attempts that ended in the same words. */
interface Alike {
  attempts: EndedAttempt["attempt"][];
  /** The steps of those that were false starts, and may be the agent's fault. */
  steps: Set<string>;
}

/** Follows the attempts of one agent. */
export class FalseStarts {
  breakdown: Breakdown | null = null;
  /** The failures since the agent last worked, by their words. */
  readonly #failures = new Map<string, Alike>();
  /** The false starts since the agent last worked, with their steps. */
  readonly #suspected = new Map<string, string>();
  /** The false starts that are their step's own, since the agent worked on another meanwhile. */
  readonly #ownFaults = new Set<string>();
  #workedAt = Number.NEGATIVE_INFINITY;

  observe({ attempt, failure, changed, last }: EndedAttempt, now: number): void {
    if (!failure) {
      this.#worked(attempt.step, now);
      return;
    }
    if (failure.silent || (failure.kind !== "crashed" && failure.kind !== "stalled")) return;

    const words = comparable(failure.message, attempt.step);
    const alike = this.#failures.get(words) ?? { attempts: [], steps: new Set() };
    this.#failures.set(words, alike);
    // One that changed files proves nothing, but it may be where a limit struck in mid-work.
    alike.attempts.push(attempt);
    if (changed) return;

    const key = JSON.stringify([attempt.step, words, failure.unanswered]);
    if (this.#workedAt > attempt.startedAt) this.#ownFaults.add(key);
    if (this.#ownFaults.has(key)) return;
    this.#suspected.set(key, attempt.step);
    alike.steps.add(attempt.step);

    const found = { message: failure.message, attempts: alike.attempts };
    if (alike.steps.size >= (failure.unanswered ? STEPS_ALIKE_UNANSWERED : STEPS_ALIKE))
      this.breakdown = { ...found, step: null };
    else if (failure.unanswered && last)
      this.breakdown = { ...found, step: this.breakdown ? null : attempt.step };
  }

  #worked(step: string, now: number): void {
    for (const [key, other] of this.#suspected) if (other !== step) this.#ownFaults.add(key);
    this.#suspected.clear();
    this.#failures.clear();
    this.#workedAt = now;
    this.breakdown = null;
  }
}

/** A message without what differs from one start to the next: times, counts, ids and worktrees. */
function comparable(message: string, step: string): string {
  return message
    .split(/\s+/)
    .slice(-WORDS_COMPARED)
    .join(" ")
    .replace(/[\w-]+/g, (word) => (word !== step && /\d/.test(word) ? "#" : word));
}
