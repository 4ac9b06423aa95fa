import type { Check } from "../plan/plan.ts";
import { checkId, lastingChecks } from "../rules/checks.ts";
import type { Candidate, StagedCommit } from "./candidate.ts";

/** How many neighbours' checks a batch may run for each of its candidates, and for one more. */
const NEIGHBOURS_PER_CANDIDATE = 2;

export interface NeighbourCheck {
  check: Check;
  /** The position of the first member that must not break the check. */
  from: number;
}

/**
 * Candidates that are stacked on each other, and whose neighbours are checked once for them all. A
 * candidate's neighbours are the steps that landed while its agent worked, and whose code that agent
 * therefore never saw. Those ahead of it in the queue will have landed too.
 */
export class Batch {
  readonly members: StagedCommit[] = [];
  readonly #planChecks: Check[];
  readonly #needed = new Map<string, NeighbourCheck>();
  /** The lasting checks of the members, and of the batches ahead that have yet to land. */
  readonly #ahead: Check[];

  constructor(planChecks: Check[], ahead: Check[] = []) {
    this.#planChecks = planChecks;
    this.#ahead = ahead;
  }

  add(member: StagedCommit): void {
    const { candidate } = member;
    const alreadyRun = new Set([...candidate.checks, ...this.#planChecks].map(checkId));
    for (const check of [...candidate.neighbourChecks(), ...this.#ahead]) {
      const id = checkId(check);
      if (!alreadyRun.has(id) && !this.#needed.has(id))
        this.#needed.set(id, { check, from: this.members.length });
    }
    this.members.push(member);
    this.landsAfter(candidate);
  }

  /** Makes `candidate` a neighbour of the members that are added from now on. */
  landsAfter(candidate: Candidate): void {
    this.#ahead.push(...lastingChecks(candidate));
  }

  /** An empty batch that lands after this one. */
  next(): Batch {
    return new Batch(this.#planChecks, [...this.#ahead]);
  }

  get last(): StagedCommit {
    const last = this.members.at(-1);
    if (!last) throw new Error("The batch is empty.");
    return last;
  }

  get neighbourChecks(): NeighbourCheck[] {
    return [...this.#needed.values()];
  }

  /**
   * Whether there are enough members to share the cost of the neighbours' checks. This is a matter
   * of counts and never of time, so the runs that a step costs do not rise with the number of jobs.
   */
  get isFull(): boolean {
    const size = this.members.length;
    const own = commandsIn(this.members.flatMap(({ candidate }) => candidate.checks));
    const checksPerStep = Math.max(1, own / size);
    const cost = commandsIn(this.neighbourChecks.map(({ check }) => check));
    return cost <= NEIGHBOURS_PER_CANDIDATE * (size + 1) * checksPerStep;
  }
}

/** A check for a file starts no process, so it costs nothing. */
function commandsIn(checks: Check[]): number {
  return checks.filter(({ kind }) => kind === "command").length;
}
