// The order of work in the dialects whose tools take one task, or one batch of tasks, at a time.
import type { DraftStep } from "./draft.ts";
import { idKey } from "./ids.ts";
import { partitionPoint } from "./source.ts";

export interface Queued {
  step: DraftStep;
  /** Lowest first, and ties in file order. */
  rank?: number;
  /** Neighbours in the same batch may run side by side. */
  batch?: string | number;
}

/** Gives each step its barrier, and returns the barriers. The dialect's own dependencies outrank `rank`. */
export function lineUp(queue: Queued[]): number[][] {
  const barriers: number[][] = [];
  let lastBatch: Queued["batch"];
  for (const { step, batch, index } of inOrderOfWork(queue)) {
    if (batch === undefined || batch !== lastBatch) barriers.push([]);
    barriers.at(-1)?.push(index);
    step.barrier = barriers.length > 1 ? barriers.length - 2 : null;
    lastBatch = batch;
  }
  // Nothing waits for the last.
  barriers.pop();
  return barriers;
}

/** Each time, the best ranked step that waits for nothing more. A cycle's steps are left out, for `link` to report. */
function* inOrderOfWork(queue: Queued[]): Generator<Queued & { index: number }> {
  const ranked = queue
    .map((queued, index) => ({ ...queued, index, waitsFor: 0, followers: [] as number[] }))
    .sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const byLabel = new Map(ranked.map((entry) => [idKey(entry.step.label ?? ""), entry]));
  for (const [place, entry] of ranked.entries()) {
    for (const { id, key } of entry.step.after) {
      if (key && byLabel.get(idKey(id))?.followers.push(place)) entry.waitsFor++;
    }
  }
  // Places in `ranked`, with the best at the end.
  const ready = ranked.flatMap(({ waitsFor }, place) => (waitsFor === 0 ? place : [])).reverse();
  for (let next = ranked[ready.pop() ?? -1]; next; next = ranked[ready.pop() ?? -1]) {
    yield next;
    for (const place of next.followers) {
      const follower = ranked[place];
      if (!follower || --follower.waitsFor > 0) continue;
      const at = partitionPoint(ready, (other) => other > place);
      ready.splice(at, 0, place);
    }
  }
}
