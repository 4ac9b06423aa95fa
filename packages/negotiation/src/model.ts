// The records, as the rules see them.

export type Value = string | number | boolean;
export type Terms = Record<string, Value>;

/** `min`, `max` or both, or else `oneOf`. */
export interface Limit {
  min?: number;
  max?: number;
  oneOf?: Value[];
  ideal?: Value;
}
export type Limits = Record<string, Limit>;

export type PolicyName = "mandate" | "introduce";
export type MoveAction = "propose" | "counter" | "accept" | "decline";
export type Directive = "continue" | "accept" | "decline" | "stop";
export type DecidedBy = "principal" | "review";

export interface BriefContent {
  /** The objective and its conditions, in words. */
  text: string;
  facts: Record<string, Value>;
  /** Facts without which nothing may be offered or accepted. */
  needs: string[];
  limits: Limits;
  may: "agree" | "discuss";
}

export interface Brief extends BriefContent {
  id: number;
  /** Null for a standing brief. */
  opportunity: string | null;
  source: DecidedBy;
  /** The latest of the principal's messages that its writer had read. */
  basis: number;
  at: number;
}

/** What a principal typed in person: a whole mandate, or some entries. Every ceiling is worked out from these. */
export interface Grant extends Partial<Omit<BriefContent, "text">> {
  kind: "mandate" | "amendment";
  opportunity: string | null;
  /** The message and the brief that it gave rise to. */
  seq: number;
  brief: number;
}

export interface SideDecision {
  directive: Directive;
  source: DecidedBy;
  deal: string;
  turns: number;
}

export interface Intent {
  id: string;
  principal: string;
  name: string;
  text: string;
  policy: PolicyName;
  state: "active" | "paused" | "closed";
  revoked: boolean;
  version: number;
  wakes: number;
  wakesSeen: number;
  /** The latest of the principal's messages that a review has read. */
  readTo: number;
  executor: string;
  /** Rises with each handover, so that an executor who gets the job back cannot finish an old turn. */
  epoch: number;
  /** Its briefs are on another machine. */
  away: boolean;
  /** Set on a copy of an intent that another host keeps. */
  venue: string | null;
}

export interface Move {
  action: MoveAction;
  terms: Terms | null;
  message: string;
}

export interface DealTurn extends Move {
  /** The intent that took it. */
  side: string;
  at: number;
}

/** What a run began with. Its write is refused if any of these has moved. */
export interface Fence {
  version: number;
  turns: number;
  executor: string;
  epoch: number;
}

/** One principal's private standing in a deal. */
export interface Side {
  intent: Intent;
  version: number;
  brief: Brief | null;
  decision: SideDecision | null;
  /** The latest of the principal's messages that concerns this deal. */
  lastInput: number;
  /** What `lastInput` was when the present session opened. */
  openedAfter: number;
  /** The principal has said something about this opportunity alone. */
  hasDealInput: boolean;
  grants: Grant[];
  question: string | null;
  refusals: number;
  refused: string | null;
  stall: string | null;
  stalls: number;
}

interface Agreement {
  terms: Terms;
  hash: string;
}

/** One session of an opportunity. */
export interface Deal {
  id: string;
  opportunity: string;
  session: number;
  opener: Side;
  responder: Side;
  turns: DealTurn[];
  /** Why it came to nothing, in words that both sides may see. */
  ending: string | null;
  /** An acceptance that waits until an opener on another machine confirms its offer. */
  acceptance: { move: Move; fence: Fence } | null;
  agreement: Agreement | null;
  /** Intents whose principals have approved. */
  approvals: string[];
  /** Only verified work can make it done. */
  hired: boolean;
  done: boolean;
  /** The host that keeps its public record, if not this one. */
  venue: string | null;
  /** Something of it has yet to go to the venue, or to come back. */
  inTransit: boolean;
  revision: number;
}

/** What a message is about: the id of one opportunity, or null for the whole intent. */
export type Topic = string | null;

export interface Message {
  seq: number;
  opportunity: string | null;
  author: "principal" | "agent";
  /** `mandate`, `amendment` and `decision` are typed input, whose text is for display alone. */
  kind: "message" | "answer" | "mandate" | "amendment" | "decision";
  text: string;
  question: string | null;
  at: number;
}

export interface Question {
  id: string;
  opportunity: string | null;
  batch: number;
  source: "review" | "turn";
  text: string;
  /** The fact that its answer supplies. */
  fact: string | null;
  state: "open" | "answered" | "retired";
  answer: string | null;
  at: number;
}

export interface SearchMatch {
  id: string;
  principal: string;
  intent: string;
}
