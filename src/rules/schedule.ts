import type { Step } from "../plan/plan.ts";
import { mustRunAlone } from "./collisions.ts";
import type { Fact } from "./facts.ts";
import { type Scope, stepsInScope } from "./scope.ts";
import type { RunState } from "./state.ts";
import { isSettled } from "./step-state.ts";

/** A node of the plan's graph: a step, or a barrier that waits for a whole group of steps. */
interface Node {
  step: Step | null;
  blockers: number;
  dependents: Node[];
}

/**
 * Knows which steps have nothing left to wait for. A settled step lets others pass only once all
 * that came before it is settled too, so ticking a step in the middle of a list does not break the
 * list's order. Landings update it in constant time; after any other change, make a new one.
 */
export class Schedule {
  /** The unfinished steps whose dependencies have all landed, oldest first. */
  readonly unblocked = new Set<Step>();
  /** The unblocked steps that the plan marks `[approval]`. */
  readonly needingApproval = new Set<Step>();
  /** The unblocked steps that have collided so often that they run with no other beside them. */
  readonly runningAlone = new Set<Step>();
  /** The steps that `--only` or `--until` leaves out. They are never unblocked. */
  readonly outOfScope: ReadonlySet<Step>;
  readonly #state: RunState;
  readonly #nodes = new Map<string, Node>();

  constructor(state: RunState, scope?: Scope) {
    this.#state = state;
    const { steps, barriers } = state.plan;
    const wanted = scope && stepsInScope(state.plan, scope);
    this.outOfScope = new Set(wanted ? steps.filter(({ id }) => !wanted.has(id)) : []);
    for (const step of steps) this.#nodes.set(step.id, { step, blockers: 0, dependents: [] });

    const link = (from: Node | undefined, to: Node) => {
      if (!from) return;
      from.dependents.push(to);
      to.blockers++;
    };
    const barrierNodes = barriers.map((ids) => {
      const node: Node = { step: null, blockers: 0, dependents: [] };
      for (const id of ids) link(this.#nodes.get(id), node);
      return node;
    });
    for (const node of this.#nodes.values()) {
      if (typeof node.step?.barrier === "number") link(barrierNodes[node.step.barrier], node);
      for (const id of node.step?.after ?? []) link(this.#nodes.get(id), node);
    }
    this.#reach([...barrierNodes, ...this.#nodes.values()].filter((node) => node.blockers === 0));
  }

  landed(id: string): void {
    const node = this.#nodes.get(id);
    if (!node?.step || !this.unblocked.delete(node.step)) return;
    this.needingApproval.delete(node.step);
    this.runningAlone.delete(node.step);
    this.#reach([node]);
  }

  /** Whether the landing of these steps would unblock another. */
  waitsOnlyFor(ids: string[]): boolean {
    const passed = ids.flatMap((id) => this.#nodes.get(id) ?? []);
    const blockers = new Map<Node, number>();
    for (const { dependents } of passed) {
      for (const node of dependents) {
        const left = (blockers.get(node) ?? node.blockers) - 1;
        blockers.set(node, left);
        if (left > 0) continue;
        if (!node.step || isSettled(this.#state, node.step)) passed.push(node);
        else if (!this.outOfScope.has(node.step)) return true;
      }
    }
    return false;
  }

  /** Unblocks the nodes in `queue`, and passes through any finished step to the steps after it. */
  #reach(queue: Node[]): void {
    for (const { step, dependents } of queue) {
      if (step && !isSettled(this.#state, step)) {
        if (this.outOfScope.has(step)) continue;
        this.unblocked.add(step);
        if (step.needsApproval) this.needingApproval.add(step);
        if (mustRunAlone(this.#state, step.id)) this.runningAlone.add(step);
      } else {
        for (const dependent of dependents) if (--dependent.blockers === 0) queue.push(dependent);
      }
    }
  }
}

/** Whether `fact` can change which steps may run, or what the final sweep would find. */
export function outdatesSchedule(fact: Fact): boolean {
  if (fact.type === "attempt.refused" && fact.refusal.collided) return true;
  return OUTDATES_SCHEDULE[fact.type];
}

/**
 * Every type is listed, so that the compiler asks about a new one. Landings use `Schedule.landed`.
 */
const OUTDATES_SCHEDULE: Record<Fact["type"], boolean> = {
  "plan.changed": true,
  "branch.moved": true,
  "run.told": true,
  "run.extended": true,
  "review.approved": true,
  "step.approved": true,
  "step.excused": true,
  "step.answered": true,
  "step.told": true,
  "step.rejected": true,
  "step.canceled": true,
  "step.skipped": true,
  "step.retried": true,
  "step.opened": true,
  "step.submitted": true,
  "step.reopened": true,
  "step.gated": false,
  "run.started": false,
  "run.swept": false,
  "run.merging": false,
  "branch.moving": false,
  "run.ended": false,
  "run.noted": false,
  "run.rested": false,
  "clock.jumped": false,
  "run.spent": false,
  "branch.reviewed": false,
  "finding.dropped": false,
  "run.canceled": false,
  "pull.seen": false,
  "pull.followed": false,
  "pull.unfollowed": false,
  "pull.round": false,
  "pull.handled": false,
  "review.raised": false,
  "review.cleared": false,
  "review.shown": false,
  "attempt.started": false,
  "attempt.active": false,
  "attempt.spent": false,
  "attempt.returned": false,
  "attempt.hooked": false,
  "attempt.reviewed": false,
  "attempt.asked": false,
  "attempt.dropped": false,
  "attempt.refused": false,
  "attempt.refunded": false,
  "attempt.held": false,
  "attempt.verified": false,
  "attempt.landed": false,
  "attempt.tested": false,
};
