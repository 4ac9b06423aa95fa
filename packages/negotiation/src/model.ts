// The data model of intents, briefs and deals.

export type Value = string | number | boolean;
export type Terms = Record<string, Value>;

/**
 * One end of a range: a number, or a date as a string. Programs that were written before there were
 * dates use it as a number, and `number | string` would stop them compiling.
 */
// biome-ignore lint/suspicious/noExplicitAny: see above.
export type RangeEnd = any;

/**
 * The values allowed for one term: a range (`min`, `max` or both) or a list (`oneOf`). A range is
 * of numbers, or of dates written like "2027-03-15".
 */
export interface Limit {
  min?: RangeEnd;
  max?: RangeEnd;
  oneOf?: Value[];
  ideal?: Value;
  /** How much this term matters beside the others. The default is 1. */
  weight?: number;
}
export type Limits = Record<string, Limit>;

export type PolicyName = "mandate" | "introduce";
export type MoveAction = "propose" | "counter" | "accept" | "decline";
export type Directive = "continue" | "accept" | "decline" | "stop";
export type DecidedBy = "principal" | "review";

/** A principal's private instructions to their agent. */
export interface BriefContent {
  /** The objective and its conditions, as free text. */
  text: string;
  facts: Record<string, Value>;
  /** The names of the facts that must be known before anything is offered or accepted. */
  needs: string[];
  limits: Limits;
  may: "agree" | "discuss";
}

export interface Brief extends BriefContent {
  id: number;
  /**
   * The opportunity that the brief is for. Null for the standing brief, which applies to any deal.
   */
  opportunity: string | null;
  source: DecidedBy;
  /**
   * The sequence number of the last message from the principal that the brief's writer had read.
   */
  basis: number;
  at: number;
}

/**
 * Authority that a principal typed themselves: a whole mandate, or an amendment. The ceiling on
 * what a deal review may write is computed from these.
 */
export interface Grant extends Partial<Omit<BriefContent, "text">> {
  kind: "mandate" | "amendment";
  opportunity: string | null;
  /** The sequence number of the message that records this grant. */
  seq: number;
  /** The id of the brief that this grant created. */
  brief: number;
}

export interface SideDecision {
  directive: Directive;
  source: DecidedBy;
  deal: string;
  turns: number;
}

/** Something that a principal wants, stated in public so that counterparts can find it. */
export interface Intent {
  id: string;
  principal: string;
  name: string;
  text: string;
  policy: PolicyName;
  state: "active" | "paused" | "closed";
  revoked: boolean;
  /** Two intents on the same side of a market are not paired. Null goes with either. */
  side: "want" | "offer" | null;
  /** How many deals the principal may approve for this intent. Null if they set no number. */
  quantity: number | null;
  /** Whether the principal's approvals have reached `quantity`. */
  fulfilled: boolean;
  /** For an intent with no quantity: false from when a deal is done until it is resumed. */
  looking: boolean;
  version: number;
  /** How many deal reviews have been requested. One is due while this exceeds `wakesSeen`. */
  wakes: number;
  wakesSeen: number;
  /** The value that `wakes` had just after the principal last asked for a review themselves. */
  manualWake: number;
  /** The sequence number of the last message from the principal that a deal review has read. */
  readTo: number;
  executor: string;
  /**
   * Increases with each handover, so that an executor that is reinstated cannot finish an old turn.
   */
  epoch: number;
  /** Whether the intent's briefs are kept on another machine. */
  away: boolean;
  /** The name of the host that this intent was copied from. Null for an intent of this host. */
  venue: string | null;
}

export interface Move {
  action: MoveAction;
  terms: Terms | null;
  message: string;
}

export interface DealTurn extends Move {
  /** The id of the intent that took the turn. */
  side: string;
  at: number;
}

/** A fencing token: the state at the start of a turn. The turn is discarded if any part changes. */
export interface Fence {
  version: number;
  turns: number;
  executor: string;
  epoch: number;
}

/** One principal's private state in a deal. */
export interface Side {
  intent: Intent;
  version: number;
  brief: Brief | null;
  decision: SideDecision | null;
  /** The sequence number of the principal's latest message that concerns this deal. */
  lastInput: number;
  /** The value that `lastInput` had when the current session of the deal opened. */
  openedAfter: number;
  /** Whether the principal has said anything about this opportunity in particular. */
  hasDealInput: boolean;
  grants: Grant[];
  question: string | null;
  refusals: number;
  refused: string | null;
  stall: string | null;
  stalls: number;
  /** The first few of the intent's deals that hold its principal's approval. */
  commitments: Commitment[];
}

/** A deal that a principal has approved, and that has not fallen through. */
export interface Commitment {
  id: string;
  with: string;
}

interface Agreement {
  terms: Terms;
  hash: string;
}

/**
 * One session of negotiation. All the sessions between the same two intents form an opportunity.
 */
export interface Deal {
  id: string;
  opportunity: string;
  session: number;
  opener: Side;
  responder: Side;
  turns: DealTurn[];
  /** Why the deal ended without effect, in words that both sides may see. */
  ending: string | null;
  /** An acceptance that waits until an opener on another machine confirms its offer. */
  acceptance: { move: Move; fence: Fence } | null;
  agreement: Agreement | null;
  /** The ids of the intents whose principals have approved the agreement. */
  approvals: string[];
  /** The ids of the intents that hire an agent under the deal. Only verified work then ends it. */
  hirers: string[];
  done: boolean;
  /** The host that keeps the deal's public record. Null if this one does. */
  venue: string | null;
  /** Whether a request about this deal has yet to be sent to its host, or to be answered. */
  inTransit: boolean;
  /** Whether its host holds an acceptance of ours, for the opener to confirm. */
  pendingAtHost: boolean;
  /** When this copy of another host's record was last brought up to date, if that is known. */
  hostHeardAt: number | null;
  revision: number;
}

/** What a message is about: the id of one opportunity, or null for the whole intent. */
export type Topic = string | null;

export interface Message {
  seq: number;
  opportunity: string | null;
  author: "principal" | "agent";
  /**
   * `mandate`, `amendment` and `decision` record structured input. Their text is only for display.
   */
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
  /** The name of the fact that the answer will supply. */
  fact: string | null;
  /** Whether only a clear yes or no settles it. After any other answer it is asked again. */
  yesOrNo: boolean;
  state: "open" | "answered" | "retired";
  answer: string | null;
  at: number;
}

/** Why a speaker or a reviewer could not work at its last try. */
export interface AgentFailure {
  role: "speaker" | "reviewer";
  cause: string;
  at: number;
}

/** Another principal's intent that a search found. */
export interface SearchMatch {
  id: string;
  principal: string;
  intent: string;
}
