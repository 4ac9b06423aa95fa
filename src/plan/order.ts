// Orders the steps of dialects whose own tools run one task, or one batch of tasks, at a time.
import { partitionPoint } from "../text/lists.ts";
import type { DraftStep } from "./draft.ts";
import { idKey } from "./ids.ts";

export interface RankedStep {
  step: DraftStep;
  /** The priority: the lowest rank runs first, and equal ranks run in file order. */
  rank?: number;
  /** Consecutive steps with the same `batch` may run in parallel. */
  batch?: string | number;
}

/**
 * Gives each step its barrier, and returns the barriers. Dependencies take priority over `rank`.
 */
export function assignBarriers(queue: RankedStep[]): number[][] {
  const barriers: number[][] = [];
  let lastBatch: RankedStep["batch"];
  for (const { step, batch, index } of inRunOrder(queue)) {
    if (batch === undefined || batch !== lastBatch) barriers.push([]);
    barriers.at(-1)?.push(index);
    step.barrier = barriers.length > 1 ? barriers.length - 2 : null;
    lastBatch = batch;
  }
  // No step waits for the last barrier.
  barriers.pop();
  return barriers;
}

/**
 * Yields the steps in topological order, choosing the best rank whenever several are ready. Steps
 * in a cycle are left out, for `link` to report.
 */
function* inRunOrder(queue: RankedStep[]): Generator<RankedStep & { index: number }> {
  const ranked = queue
    .map((queued, index) => ({ ...queued, index, waitsFor: 0, dependents: [] as number[] }))
    .sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const byLabel = new Map(ranked.map((entry) => [idKey(entry.step.label ?? ""), entry]));
  for (const [place, entry] of ranked.entries()) {
    for (const { id, fieldName } of entry.step.after) {
      if (fieldName && byLabel.get(idKey(id))?.dependents.push(place)) entry.waitsFor++;
    }
  }
  // Indexes into `ranked` of the steps that are ready, with the best rank at the end.
  const ready = ranked.flatMap(({ waitsFor }, place) => (waitsFor === 0 ? place : [])).reverse();
  for (let next = ranked[ready.pop() ?? -1]; next; next = ranked[ready.pop() ?? -1]) {
    yield next;
    for (const place of next.dependents) {
      const dependent = ranked[place];
      if (!dependent || --dependent.waitsFor > 0) continue;
      const at = partitionPoint(ready, (other) => other > place);
      ready.splice(at, 0, place);
    }
  }
}
