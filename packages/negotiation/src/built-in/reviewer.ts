// A deal review that needs no model. It copies the principal's messages into the briefs unchanged,
// and approaches everyone that a search finds.
import { BOUNDS } from "../bounds.ts";
import type { ReviewContext, ReviewedDeal, Reviewer } from "../ports.ts";
import { POLICIES } from "../rules/policies.ts";
import { isFirstSession } from "../rules/protocol.ts";
import type { DealUpdate, Review } from "../schemas.ts";
import { CONTINUE_FACT, ConversationNotes } from "./notes.ts";

/**
 * Makes the built-in reviewer. Unless `speakerReads` says that the speaker understands free text, a
 * message would be ignored, so its deals wait while the principal is asked whether to go on.
 */
export function builtInReviewer({ speakerReads }: { speakerReads: boolean }): Reviewer {
  return async (context, tools) => {
    const notes = new ConversationNotes(context);
    const unhandledMessage: ConversationNotes["unhandledMessage"] = (topic) =>
      speakerReads ? null : notes.unhandledMessage(topic);
    const isAllHeld = unhandledMessage(null) !== null;
    const isIntroduction = !POLICIES[context.policy].usesStandingBrief;
    const deals = context.deals.flatMap((deal): DealUpdate[] => {
      if (!notes.hasUnread(deal.opportunity) && !deal.needsBrief) return [];
      const update = { deal: deal.id, brief: notes.draft(deal) };
      if (!isAllHeld && !unhandledMessage(deal.opportunity))
        return [{ ...update, decision: resumed(deal) }];
      return isIntroduction ? [{ ...update, decision: "stop" }] : [];
    });
    const review: Review = { deals, ...askAbout(context, unhandledMessage) };
    if (isAllHeld) return review;

    const clauses = context.intent.split(/[.,:;!?]\s|\n/).filter((clause) => clause.trim());
    const found = await tools.search(
      [...new Set([context.intent, ...clauses])].slice(0, BOUNDS.queries),
    );
    const brief = notes.draft();
    if (isIntroduction) {
      // Later sessions are skipped: each has its own brief and history for the next deal review.
      const isNew = (id: string) => !context.deals.some((deal) => deal.id === id);
      for (const { deal } of found)
        if (deal && isNew(deal) && isFirstSession(deal))
          tools.brief({ deal, brief, decision: "continue" });
      return review;
    }
    const open = found.filter(({ deal }) => deal === null).map(({ id }) => ({ candidate: id }));
    return { ...review, open, ...(context.standing.stale && { standing: brief }) };
  };
}

const resumed = ({ decision }: ReviewedDeal) => (decision === "stop" ? "continue" : decision);

function askAbout(
  context: ReviewContext,
  unhandledMessage: ConversationNotes["unhandledMessage"],
): Review {
  const waiting = context.questions.filter(
    ({ state, fact }) => state === "open" && fact === CONTINUE_FACT,
  );
  const topics = [{ id: undefined, opportunity: null }, ...context.deals];
  const ask = topics.flatMap(({ id: deal, opportunity }) => {
    const prose = unhandledMessage(opportunity);
    if (!prose || prose.isHalted) return [];
    const text =
      "The built-in agent goes by typed limits alone, " +
      `and cannot act on "${prose.text.slice(0, 200)}". Change the limits, ` +
      "or answer yes to go on as before.";
    return [{ text, fact: CONTINUE_FACT, ...(deal && { deal }) }];
  });
  const batch = ask.slice(0, POLICIES[context.policy].batch ?? BOUNDS.candidates);
  const isAsked =
    batch.length === waiting.length &&
    batch.every(({ text }, index) => waiting[index]?.text === text);
  const isBusy = context.questions.some(
    ({ state, source, fact }) => state === "open" && source === "review" && fact !== CONTINUE_FACT,
  );
  return isAsked || isBusy ? {} : { ask: batch, retire: waiting.map(({ id }) => id) };
}
