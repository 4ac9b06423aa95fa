const MB = 2 ** 20;

export const LIMITS = {
  /** The starting files, packed. */
  bundleBytes: 64 * MB,
  /** One request, one reply or event, and all of a task's artifacts together, as JSON. */
  wireBytes: 96 * MB,
  cardBytes: MB,
  /** What an answer may add to the tree once it is unpacked, and the size of any one object in it. */
  growthBytes: 256 * MB,
  growthEntries: 100_000,
  /** What git may use to unpack an answer. */
  unpackMemoryBytes: 1024 * MB,
  unpackMs: 120_000,
};

export const megabytes = (bytes: number) => `${bytes / MB} MB`;
