import { GUEST_REQUEST_BYTES } from "../deals/network/limits.ts";

/** The server's limits on requests. docs/reference/limits.md states each. */
export const LIMITS = {
  /** Room for the largest plan, in base64 or with every character escaped. */
  bodyBytes: 32 * 2 ** 20,
  guestBodyBytes: GUEST_REQUEST_BYTES,
  /** How many requests one guest may send each second, and how many in a burst. */
  guestRate: 50,
  guestBurst: 200,
  /** The largest request body that the dashboard's routes accept. */
  dashboardBodyBytes: 2 ** 20,
  /** Room for the largest plan, escaped as JSON. */
  mcpMessageBytes: 24 * 2 ** 20,
  idLength: 256,
  /** The most characters that a log is searched for. */
  searchLength: 200,
  parts: 100,
  connections: 256,
  /** How many streams, and calls that wait for a task, may be open at once. */
  followers: 64,
  runs: 8,
  openTasks: 1000,
  rejectedKept: 1000,
  /** The most characters of a plan or a reason that a task repeats. */
  quotedLength: 10_000,
  /**
   * How often a run is restarted when its supervisor keeps dying with nothing landed in between.
   */
  restarts: 3,
  headersMs: 10_000,
  requestMs: 60_000,
  /** How long a connection may stay idle, as when its reader has stopped. */
  idleMs: 60_000,
  keepAliveMs: 15_000,
  /** How often the dashboard is told that the server still answers. */
  heartbeatMs: 2000,
  followMs: 24 * 3_600_000,
} as const;
