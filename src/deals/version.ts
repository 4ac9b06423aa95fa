// Versions of a deal, an intent and a set of questions, for `requireVersion`. Each of a person's
// acts changes the version that it names, so one that is sent twice acts once.
import type { DealView, IntentView, Question } from "@proctor/negotiation";
import { digest } from "../text/hash.ts";

const inputsAbout = ({ conversation }: IntentView, topic: string | null) =>
  conversation.filter(({ author, opportunity }) => author === "principal" && opportunity === topic)
    .length;

/**
 * Turns count only once bargaining has stopped, or nobody could withdraw from a busy deal. The
 * counterpart's approval is left out, since it changes nothing that this principal approves.
 */
export function dealVersion(me: string, deal: DealView, intent: IntentView): string {
  const { state, turns, termsHash, approvedBy, alsoApproved, hired, limits } = deal;
  return digest(
    [state, state === "open" ? null : turns.length, termsHash, hired],
    [approvedBy.includes(me), alsoApproved, limits, inputsAbout(intent, deal.opportunity)],
  );
}

export function intentVersion(intent: IntentView): string {
  return digest(intent.state, intent.revoked, intent.standing?.limits, inputsAbout(intent, null));
}

/** A question never changes, but it can be answered or withdrawn. */
export function questionsVersion(open: Question[]): string {
  return digest(open.map(({ id }) => id));
}
