// Size and time limits on what is exchanged with a remote agent.
const MB = 2 ** 20;

export const LIMITS = {
  /** The largest git bundle of starting files that is sent. */
  bundleBytes: 64 * MB,
  /** The largest request, reply or event, as JSON. Also limits a task's artifacts in total. */
  wireBytes: 96 * MB,
  cardBytes: MB,
  /**
   * What an answer may add to the tree once it is unpacked, and the size of any one object in it.
   */
  growthBytes: 256 * MB,
  growthEntries: 100_000,
  /** What git may use to unpack an answer. */
  unpackMemoryBytes: 1024 * MB,
  unpackMs: 120_000,
};

export const megabytes = (bytes: number) => `${bytes / MB} MB`;
