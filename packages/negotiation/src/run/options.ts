// The options of `Host.run`, and the events that it reports.
import { randomUUID } from "node:crypto";
import type { Venue } from "../away/link.ts";
import type { DealReviewOutcome } from "../host/reviews.ts";
import type { TurnOutcome } from "../host/turns.ts";
import type { Reviewer, Speaker } from "../ports.ts";
import type { Note } from "../schemas.ts";
import type { ClaimHolder } from "../store/claims.ts";

export interface RunOptions {
  /** Takes the turns. Default: the built-in speaker. */
  speaker?: Speaker;
  /** Performs the deal reviews. Default: the built-in reviewer. */
  reviewer?: Reviewer<Note>;
  /** The run acts only for principals who were handed over to this executor. Default: `host`. */
  executor?: string;
  venues?: Venue[];
  /** How many turns and deal reviews may run at once. Default: 16. */
  jobs?: number;
  /** The time limit for one turn or one deal review. Default: five minutes. */
  deadlineMs?: number;
  /** Stay up for new work until `signal` aborts. */
  follow?: boolean;
  /**
   * How long to wait for a side on another machine, once nothing has moved. Default: not at all.
   */
  patienceMs?: number;
  signal?: AbortSignal;
  /**
   * Abort this when the speaker or the reviewer cannot work at all, as with a bad key. The run
   * stops, no deal loses a try, and the reason goes into the inbox of those who were waiting on it.
   */
  unavailable?: AbortSignal;
  /** The identity under which the run claims work. Default: this process, identified by its pid. */
  holder?: ClaimHolder;
  onEvent?(event: RunEvent): void;
}

export type RunEvent =
  | ({ type: "turn"; deal: string; principal: string; counterpart: string } & TurnOutcome)
  | ({ type: "review"; principal: string; intent: string } & DealReviewOutcome)
  /** A host on another machine became unreachable or, if `fault` is null, reachable again. */
  | { type: "venue"; venue: string; fault: string | null };

/**
 * The default claim holder. The random part of its id distinguishes this process from a dead one
 * with the same pid, which is common in containers.
 */
export const THIS_PROCESS: ClaimHolder = {
  id: `${process.pid} ${randomUUID()}`,
  isAlive(id) {
    const pid = Number.parseInt(id, 10);
    try {
      return pid === process.pid ? id === THIS_PROCESS.id : process.kill(pid, 0);
    } catch {
      // Signal 0 fails if no process has that pid, or if it now belongs to another user.
      return false;
    }
  },
};
