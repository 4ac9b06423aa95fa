// The public interface of @proctor/negotiation.
export { greet, type Venue } from "./away/link.ts";
export type { Guest } from "./away/receive.ts";
export { builtInReviewer } from "./built-in/reviewer.ts";
export { builtInSpeaker } from "./built-in/speaker.ts";
export { DealError } from "./errors.ts";
export type { DialogueEntry } from "./host/dialogue.ts";
export type { Offer, Offers } from "./host/offers.ts";
export type { About, Inbox, Principal } from "./host/principal.ts";
export type { DealState, DealView, IntentView } from "./host/views.ts";
export { Host } from "./host.ts";
export type {
  Brief,
  Directive,
  Limit,
  Limits,
  Message,
  Move,
  Question,
  Terms,
  Value,
} from "./model.ts";
export type { ReviewContext, Reviewer, ReviewTools, Speaker, TurnContext } from "./ports.ts";
export { allowsValue } from "./rules/limits.ts";
export { describeLimit } from "./rules/wording.ts";
export type { RunEvent, RunOptions } from "./run/options.ts";
export type { Amendment, Mandate, Note, Review, Speech } from "./schemas.ts";
export { type Database, openDatabase } from "./store/database.ts";
