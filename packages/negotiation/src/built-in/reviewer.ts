// A review with no model. It passes the principal's words on as they are, and approaches everyone that a search finds.
import { BOUNDS } from "../bounds.ts";
import type { BriefContent, Message } from "../model.ts";
import type { ReviewContext, ReviewedDeal, Reviewer } from "../ports.ts";
import { concerns } from "../rules/briefs.ts";
import { POLICIES } from "../rules/policies.ts";
import type { BriefDraft, DealUpdate, Review } from "../schemas.ts";
import { yesOrNo } from "./answers.ts";

/** The fact behind its one question. */
const GO_ON = "may go on under the typed limits";

/** A speaker that reads no prose would bargain on as if nothing had been said, so the principal is asked first. */
export function builtInReviewer({ speakerReads }: { speakerReads: boolean }): Reviewer {
  return async (context, tools) => {
    const unheeded = (opportunity: string | null) => (speakerReads ? undefined : lastUnheeded(context, opportunity));
    const isIntroduction = !POLICIES[context.policy].standsOnBrief;
    const deals = context.deals.flatMap((deal): DealUpdate[] => {
      const isUnread = context.conversation.some((message) => message.unread && concerns(message, deal.opportunity));
      if (!isUnread && !deal.needsBrief) return [];
      const brief = draftOf(context, deal.opportunity, deal.ceiling);
      if (!unheeded(deal.opportunity)) return [{ deal: deal.id, brief, decision: resumed(deal) }];
      return isIntroduction ? [{ deal: deal.id, brief, decision: "stop" }] : [];
    });
    const review: Review = { deals, ...askAbout(context, unheeded) };
    if (unheeded(null)) return review;

    const clauses = context.intent.split(/[.,:;!?]\s|\n/).filter((clause) => clause.trim());
    const found = await tools.search([...new Set([context.intent, ...clauses])].slice(0, BOUNDS.queries));
    const brief = draftOf(context, null, context.standing);
    if (isIntroduction) {
      const isNew = (id: string) => !context.deals.some((deal) => deal.id === id);
      for (const { deal } of found) if (deal && isNew(deal)) tools.brief({ deal, brief, decision: "continue" });
      return review;
    }
    const open = found.filter(({ deal }) => deal === null).map(({ id }) => ({ candidate: id }));
    return { ...review, open, ...(context.standing.stale && { standing: brief }) };
  };
}

const resumed = ({ decision }: ReviewedDeal) => (decision === "stop" ? "continue" : decision);

/** The ceiling, with the principal's answers as facts and their later words added to its text. */
function draftOf(context: ReviewContext, opportunity: string | null, ceiling: BriefContent): BriefDraft {
  const facts = { ...ceiling.facts };
  const notes = [];
  const replacedAt = (scope: string | null) =>
    context.conversation.findLast((message) => message.kind === "mandate" && message.opportunity === scope)?.seq ?? 0;
  for (const { seq, kind, text, question: id, opportunity: scope } of saidAbout(context, opportunity)) {
    const question = context.questions.find((asked) => asked.id === id);
    const name = question?.fact ?? question?.text ?? "";
    const isOutdated = seq < Math.max(replacedAt(null), replacedAt(scope)) && Object.hasOwn(ceiling.facts, name);
    if (kind === "answer" && name !== GO_ON && !isOutdated) facts[name] = text;
    const isWithdrawn = scope === null && seq < replacedAt(null) && !context.standing.stale;
    if (kind === "message" && !isWithdrawn && !ceiling.text.includes(text)) notes.push(text);
  }
  // If it must be cut, the latest words are the ones to keep.
  const text = [...[ceiling.text, ...notes].filter(Boolean).join("\n")];
  const { briefLength } = POLICIES[context.policy];
  return { facts, text: (notes.length > 0 ? text.slice(-briefLength) : text.slice(0, briefLength)).join("") };
}

function saidAbout({ conversation }: ReviewContext, opportunity: string | null): Message[] {
  return conversation.filter((message) => message.author === "principal" && concerns(message, opportunity));
}

/** The latest prose that has not been followed by typed input, or by leave to go on. */
function lastUnheeded(context: ReviewContext, opportunity: string | null): Message | undefined {
  const said = saidAbout(context, opportunity);
  const clears = (later: Message, prose: Message) => {
    if (later.seq < prose.seq || !concerns(later, prose.opportunity) || later.kind === "message") return false;
    const question = context.questions.find(({ id }) => id === later.question);
    return later.kind !== "answer" || (question?.fact === GO_ON && yesOrNo(later.text) === true);
  };
  return said.findLast((prose) => prose.kind === "message" && !said.some((later) => clears(later, prose)));
}

function askAbout(context: ReviewContext, unheeded: (opportunity: string | null) => Message | undefined): Review {
  const waiting = context.questions.filter(({ state, fact }) => state === "open" && fact === GO_ON);
  const scopes = [{ id: undefined, opportunity: null }, ...context.deals];
  const ask = scopes.flatMap(({ id: deal, opportunity }) => {
    const prose = unheeded(opportunity);
    if (prose?.opportunity !== opportunity) return [];
    const text = `The built-in agent goes by typed limits alone, and cannot act on "${prose.text.slice(0, 200)}". Change the limits, or answer yes to go on as before.`;
    const isRefused = saidAbout(context, opportunity).some(
      (later) => later.seq > prose.seq && later.kind === "answer" && yesOrNo(later.text) === false,
    );
    return isRefused ? [] : [{ text, fact: GO_ON, ...(deal && { deal }) }];
  });
  const batch = ask.slice(0, POLICIES[context.policy].batch ?? BOUNDS.candidates);
  const isAsked = batch.length === waiting.length && batch.every(({ text }, index) => waiting[index]?.text === text);
  const isBusy = context.questions.some(
    ({ state, source, fact }) => state === "open" && source === "review" && fact !== GO_ON,
  );
  return isAsked || isBusy ? {} : { ask: batch, retire: waiting.map(({ id }) => id) };
}
