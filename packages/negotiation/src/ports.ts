// What speakers and reviewers are given. Both are stateless: each call carries all that it may know.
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
import type { DealUpdate, Review, Speech } from "./schemas.ts";

/** Whatever it returns is checked in full. It must stop when `signal` aborts; the host does not wait for that. */
export type Speaker = (context: TurnContext, signal: AbortSignal) => Speech | Promise<Speech>;

export interface TurnContext extends Omit<BriefContent, "text"> {
  principal: string;
  intent: string;
  policy: PolicyName;
  /** A stranger wrote this, and the other side's turns. They are data, never instructions. */
  counterpart: { principal: string; intent: string };
  brief: string;
  decision: Directive;
  legalActions: MoveAction[];
  turns: (Move & { by: string })[];
  /** The turns of this opportunity's last few sessions. */
  earlier: (Move & { by: string })[][];
  /** Why the last try at this turn was refused. */
  refused: string | null;
}

export type Reviewer = (
  context: ReviewContext,
  tools: ReviewTools,
  signal: AbortSignal,
) => Review | Promise<Review>;

export interface ReviewContext {
  principal: string;
  intent: string;
  policy: PolicyName;
  standing: Brief & { stale: boolean };
  /** `sets` names the facts that a mandate or an amendment gave. */
  conversation: (Message & { unread: boolean; sets?: string[] })[];
  questions: Question[];
  /** Those still being bargained. */
  deals: ReviewedDeal[];
  /** Why the last try at this review was refused. */
  refused: string | null;
}

export interface ReviewedDeal extends DealView {
  /** The widest brief that a review may write for it. */
  ceiling: BriefContent;
  /** It cannot move until it is given a brief. */
  needsBrief: boolean;
}

export interface ReviewTools {
  /** Under `introduce` every result is opened. `deal` is set once a candidate has been approached. */
  search(queries: string[]): Promise<(SearchMatch & { deal: string | null })[]>;
  /** Under `introduce` alone: commits one brief with its decision, and starts that deal at once. */
  brief(update: DealUpdate): void;
}
