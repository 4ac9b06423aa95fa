import { randomUUID } from "node:crypto";
import type { Venue } from "../away/link.ts";
import type { DealReviewOutcome } from "../host/reviews.ts";
import type { TurnOutcome } from "../host/turns.ts";
import type { Reviewer, Speaker } from "../ports.ts";
import type { ClaimHolder } from "../store/claims.ts";

export interface RunOptions {
  /** Default: the built-in ones. */
  speaker?: Speaker;
  reviewer?: Reviewer;
  /** Acts for the principals who were handed over to this name. Default: `host`. */
  executor?: string;
  venues?: Venue[];
  /** Turns and reviews at once. Default: 16. */
  jobs?: number;
  /** For one turn or one review. Default: five minutes. */
  deadlineMs?: number;
  /** Stay up for new work until `signal` aborts. */
  follow?: boolean;
  /** How long to wait for a side on another machine, once nothing has moved. Default: not at all. */
  patienceMs?: number;
  signal?: AbortSignal;
  /** Default: this process, known by its pid. */
  holder?: ClaimHolder;
  onEvent?(event: RunEvent): void;
}

export type RunEvent =
  | ({ type: "turn"; deal: string; principal: string; counterpart: string } & TurnOutcome)
  | ({ type: "review"; principal: string; intent: string } & DealReviewOutcome)
  /** `fault` is null when it can be reached again. */
  | { type: "venue"; venue: string; fault: string | null };

/** The random part tells this process from a dead one that had its pid, as is usual in a container. */
export const THIS_PROCESS: ClaimHolder = {
  id: `${process.pid} ${randomUUID()}`,
  isAlive(id) {
    const pid = Number.parseInt(id, 10);
    try {
      return pid === process.pid ? id === THIS_PROCESS.id : process.kill(pid, 0);
    } catch {
      return false;
    }
  },
};
