// What a run knows about its pull request. `proctor follow` writes these facts.
import { few } from "../text/clip.ts";

export type PullFact =
  | { type: "pull.seen"; pull: PullStatus }
  /** A process has begun to follow the pull request, acting on the forge as `login`. */
  | { type: "pull.followed"; follower: Follower; login: string }
  | { type: "pull.unfollowed" }
  /** One round of follow-up steps has been added. */
  | { type: "pull.round"; replyTo: ReplyAddress[] }
  /** These comments, CI failures, posts or pushes have been dealt with, and are never repeated. */
  | { type: "pull.handled"; keys: string[] };

/** The pull request as it was last seen. */
export interface PullStatus {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  base: string;
  head: string;
  /** The result of CI on `head`, without proctor's own status. Null if no check has reported. */
  ci: "passed" | "failed" | "pending" | null;
  failedChecks: string[];
  /** The verdict of the reviewers who may push. Null if none has given one. */
  review: "approved" | "changes-requested" | null;
  hasConflict: boolean;
}

interface Follower {
  pid: number;
  started: string;
}

/** Where the outcome of the follow-up step for `source` is to be posted. */
export interface ReplyAddress {
  source: string;
  /** The address of the comment that asked for the step. */
  url?: string;
  /** The id of that comment's thread, if it is on a line. */
  thread?: string;
}

export interface PullRecord {
  seen: PullStatus | null;
  /** When `seen` was recorded, in milliseconds since 1970. */
  seenAt: number;
  follower: Follower | null;
  /** Every user whom proctor has posted as. */
  logins: Set<string>;
  rounds: number;
  replyTo: Map<string, ReplyAddress>;
  handled: Set<string>;
}

export function emptyPullRecord(): PullRecord {
  return {
    seen: null,
    seenAt: 0,
    follower: null,
    logins: new Set(),
    rounds: 0,
    replyTo: new Map(),
    handled: new Set(),
  };
}

export function applyPullFact(record: PullRecord, fact: PullFact & { at: number }): void {
  switch (fact.type) {
    case "pull.seen":
      record.seen = fact.pull;
      record.seenAt = fact.at;
      break;
    case "pull.followed":
      record.follower = fact.follower;
      record.logins.add(fact.login.toLowerCase());
      break;
    case "pull.unfollowed":
      record.follower = null;
      break;
    case "pull.round":
      record.rounds++;
      for (const address of fact.replyTo) record.replyTo.set(address.source, address);
      break;
    case "pull.handled":
      for (const key of fact.keys) record.handled.add(key);
      break;
    default:
      fact satisfies never;
  }
}

/** Such as "#3 open, CI failed (lint), changes requested". */
export function pullText(pull: PullStatus, { namesChecks = true } = {}): string {
  const { number, state, ci, failedChecks, review, hasConflict } = pull;
  if (state !== "open") return `#${number} ${state}`;
  const names = namesChecks && ci === "failed" ? ` (${few(failedChecks).join(", ")})` : "";
  return [
    `#${number} open`,
    ...(ci ? [`CI ${ci}${names}`] : []),
    ...(review ? [review.replace("-", " ")] : []),
    ...(hasConflict ? ["in conflict"] : []),
  ].join(", ");
}
