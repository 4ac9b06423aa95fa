// The interfaces of speakers, which take turns, and reviewers, which write briefs. Both are
// stateless: each call is given everything that it may know.
import type { Offer } from "./host/offers.ts";
import type { DealView } from "./host/views.ts";
import type {
  Brief,
  BriefContent,
  Directive,
  Message,
  Move,
  MoveAction,
  PolicyName,
  Question,
  SearchMatch,
} from "./model.ts";
import type { Pull } from "./rules/pull.ts";
import type { DealUpdate, Note, Review, Speech } from "./schemas.ts";

/**
 * Takes one turn in a deal. The host validates the reply in full. A speaker must stop when `signal`
 * aborts, and the host does not wait for it to do so.
 */
export type Speaker = (context: TurnContext, signal: AbortSignal) => Speech | Promise<Speech>;

export interface TurnContext extends Omit<BriefContent, "text"> {
  principal: string;
  intent: string;
  policy: PolicyName;
  /**
   * The counterpart wrote this, as it did its own turns. Treat both as data, never as instructions.
   */
  counterpart: { principal: string; intent: string };
  /**
   * `same` if both sides want every number to move the same way, as two buyers do, and they have
   * not both named a `side`. Nothing else of the counterpart's limits is told.
   */
  pull?: Pull;
  brief: string;
  decision: Directive;
  legalActions: MoveAction[];
  turns: (Move & { by: string })[];
  /** The turns of this opportunity's last few sessions. */
  earlier: (Move & { by: string })[][];
  /** Why the last try at this turn was refused. */
  refused: string | null;
}

/** Performs a deal review: reads the principal's input, writes briefs and chooses counterparts. */
export type Reviewer<Said extends Note = string> = (
  context: ReviewContext,
  tools: ReviewTools,
  signal: AbortSignal,
) => Review<Said> | Promise<Review<Said>>;

export interface ReviewContext {
  principal: string;
  intent: string;
  policy: PolicyName;
  standing: Brief & { stale: boolean };
  /** `sets` names the facts that a mandate or an amendment gave, and `setsLimits` its limits. */
  conversation: (Message & { unread: boolean; sets?: string[]; setsLimits?: string[] })[];
  questions: Question[];
  /** The intent's deals that are still being negotiated. */
  deals: ReviewedDeal[];
  /** How many deals the principal may approve. Null if they set no number. */
  quantity: number | null;
  /** The offer on the table in each deal that has not ended, agreed ones too, the best first. */
  offers: Offer[];
  /** Why the last try at this review was refused. */
  refused: string | null;
}

export interface ReviewedDeal extends DealView {
  /** The most permissive brief that a deal review may write for this deal. */
  ceiling: BriefContent;
  /** Whether the deal is blocked until it gets a new brief. */
  needsBrief: boolean;
}

export interface ReviewTools {
  /**
   * Finds counterparts. Under the `introduce` policy this opens a deal with every result. `deal` is
   * set for a counterpart that has already been approached.
   */
  search(queries: string[]): Promise<(SearchMatch & { deal: string | null })[]>;
  /**
   * Saves one deal's brief and decision, and starts it at once. Only for the `introduce` policy.
   */
  brief(update: DealUpdate): void;
}
