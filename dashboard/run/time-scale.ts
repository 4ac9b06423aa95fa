// The timeline's axis. It leaves out the hours or days for which a run stood still, or else a
// resumed run's attempts would be too thin to see.

/** A longer time than this with no attempt under way is shortened. */
const MAX_GAP_MS = 60_000;

export interface TimeScale {
  /** The length of the axis, in milliseconds. */
  length: number;
  placeOf(at: number): number;
  timeAt(place: number): number;
}

/** `spans` must be in the order in which they began. */
export function timeScale(spans: [from: number, to: number][]): TimeScale {
  // Each stretch begins at the time `at`, which is at `place` on the axis.
  const stretches = [{ at: spans[0]?.[0] ?? 0, place: 0 }];
  const placeOf = (time: number) => {
    const { at = 0, place = 0 } = stretches.findLast(({ at }) => at <= time) ?? stretches[0] ?? {};
    return place + time - at;
  };
  let end = spans[0]?.[0] ?? 0;
  for (const [from, to] of spans) {
    if (from - end > MAX_GAP_MS) stretches.push({ at: from, place: placeOf(end) + gapAfter(end) });
    end = Math.max(end, to);
  }
  /** A gap is no wider than a tenth of all that comes before it. */
  function gapAfter(time: number) {
    return Math.min(MAX_GAP_MS, placeOf(time) / 10);
  }
  return {
    length: Math.max(1, placeOf(end)),
    placeOf,
    timeAt(wanted) {
      const { at = 0, place = 0 } = stretches.findLast(({ place }) => place <= wanted) ?? {};
      return at + wanted - place;
    },
  };
}
