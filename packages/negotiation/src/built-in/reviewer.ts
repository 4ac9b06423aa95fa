// A deal review that needs no model. It copies the principal's messages into the briefs unchanged,
// and approaches everyone that a search finds.
import { BOUNDS } from "../bounds.ts";
import type { ReviewContext, ReviewedDeal, Reviewer } from "../ports.ts";
import { POLICIES } from "../rules/policies.ts";
import { isFirstSession } from "../rules/protocol.ts";
import type { DealUpdate, Review } from "../schemas.ts";
import { CONTINUE_FACT, ConversationNotes } from "./notes.ts";

/** How much of a message a question about it repeats. */
const QUOTED = 200;

/**
 * Makes the built-in reviewer. It cannot act on a message, so the deals concerned wait while the
 * principal is asked whether to go on. With `speakerReads`, it leaves messages to the speaker.
 */
export function builtInReviewer({ speakerReads = false } = {}): Reviewer {
  return async (context, tools) => {
    const notes = new ConversationNotes(context);
    const unhandledMessage: ConversationNotes["unhandledMessage"] = (topic) =>
      speakerReads ? null : notes.unhandledMessage(topic);
    const isAllHeld = unhandledMessage(null) !== null;
    const { usesStandingBrief, briefLength } = POLICIES[context.policy];
    const isIntroduction = !usesStandingBrief;
    const fits = ({ text }: { text: string }) => [...text].length <= briefLength;
    const brief = notes.draft();
    const due = context.deals
      .filter((deal) => notes.hasUnread(deal.opportunity) || deal.needsBrief)
      .map((deal) => ({ deal, draft: notes.draft(deal) }));
    const deals = due.flatMap(({ deal, draft }): DealUpdate[] => {
      const update = { deal: deal.id, ...(fits(draft) && { brief: draft }) };
      if (fits(draft) && !isAllHeld && !unhandledMessage(deal.opportunity))
        return [{ ...update, decision: resumed(deal) }];
      return isIntroduction ? [{ ...update, decision: "stop" }] : [];
    });
    const isTooLong = !fits(brief) || due.some(({ draft }) => !fits(draft));
    const say = isTooLong ? tooLongNotice(context, briefLength) : [];
    const review: Review = { deals, say, ...askAbout(context, unhandledMessage) };
    if (isAllHeld || !fits(brief)) return review;

    const clauses = context.intent.split(/[.,:;!?]\s|\n/).filter((clause) => clause.trim());
    const found = await tools.search(
      [...new Set([context.intent, ...clauses])].slice(0, BOUNDS.queries),
    );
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

/** Says why deals wait, unless that is the last thing that was said. */
function tooLongNotice({ conversation }: ReviewContext, briefLength: number): string[] {
  const notice =
    `Your brief, with your messages since, is over the limit of ${briefLength} characters. ` +
    "Nothing was cut, so the deals concerned wait. Add the mandate again with a shorter brief, " +
    "or have a model review it.";
  return conversation.at(-1)?.text === notice ? [] : [notice];
}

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
    const said = prose.text.length > QUOTED ? `${prose.text.slice(0, QUOTED)}…` : prose.text;
    const text = POLICIES[context.policy].hasTerms
      ? `No model reviews your messages, so "${said}" changes no limit. ` +
        "Change a limit yourself, or answer: go on under the limits as they are, yes or no?"
      : `No model reviews your messages, so your agent cannot act on "${said}". ` +
        "Should it go on, yes or no?";
    return [{ text, fact: CONTINUE_FACT, yesOrNo: true, ...(deal && { deal }) }];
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
