import { GUEST_REQUEST_BYTES } from "../deals/network/limits.ts";

/** What the server takes. docs/reference/limits.md states each. */
export const LIMITS = {
  /** Room for the largest plan, in base64 or with every character escaped. */
  bodyBytes: 32 * 2 ** 20,
  guestBodyBytes: GUEST_REQUEST_BYTES,
  /** One guest's requests: a second, and in a burst. */
  guestRate: 50,
  guestBurst: 200,
  /** Of what the dashboard sends. */
  dashboardBodyBytes: 2 ** 20,
  idLength: 256,
  parts: 100,
  connections: 256,
  /** Streams, and calls that wait for a task. */
  followers: 64,
  runs: 8,
  openTasks: 1000,
  rejectedKept: 1000,
  /** Of a plan or a reason, as a task repeats it. */
  quotedLength: 10_000,
  /** Of a run whose supervisor keeps dying with nothing landed in between. */
  restarts: 3,
  headersMs: 10_000,
  requestMs: 60_000,
  /** Of a connection on which nothing moves, such as one whose reader has stopped. */
  idleMs: 60_000,
  keepAliveMs: 15_000,
  followMs: 24 * 3_600_000,
} as const;
