// A deal review by a model: one call for the search queries, then one for each page of deals.
import type { Note, Review, ReviewContext, Reviewer, ReviewTools } from "@proctor/negotiation";
import * as z from "zod";
import { type AskModel, askForObject } from "./ask.ts";
import { type DealPage, decisionPrompt, searchPrompt } from "./review-prompt.ts";

const MAX_QUERIES = 10;
const MAX_DEALS = 100;
const DEALS_PER_CALL = 10;

const Search = z.object({ queries: z.array(z.string().trim()) });

export function modelReviewer(ask: AskModel): Reviewer<Note> {
  return async (context, tools, signal) => {
    const due = dueDeals(context);
    const search = Search.safeParse(await askForObject(ask, searchPrompt(context), signal)).data;
    if (!search) throw new Error('The reply to the search must be like {"queries": ["..."]}.');
    const queries = search.queries.filter(Boolean).slice(0, MAX_QUERIES);
    const found = queries.length > 0 ? await tools.search(queries) : [];

    const isIntroduction = context.policy === "introduce";
    const opened = found.filter(
      ({ deal }) => isIntroduction && deal && !context.deals.some(({ id }) => id === deal),
    );
    const candidates = found.filter(({ deal }) => !isIntroduction && deal === null);
    const waiting: DealPage = [...due, ...opened];
    const updates: Parameters<ReviewTools["brief"]>[0][] = [];
    let review: Review<Note> | undefined;
    do {
      const prompt = decisionPrompt(
        context,
        waiting.splice(0, DEALS_PER_CALL),
        review ? null : candidates,
      );
      const { deals = [], ...rest } = await askForObject(ask, prompt, signal);
      if (!Array.isArray(deals)) throw new Error('"deals" must be a list.');
      review ??= rest;
      for (const update of deals) {
        if (isIntroduction) tools.brief(update);
        else updates.push(update);
      }
    } while (waiting.length > 0);
    return { ...review, deals: updates };
  };
}

/**
 * The deals to show the model: those that need a brief or have unread input, then as many paused
 * deals as there is room for.
 */
function dueDeals({ deals, conversation }: ReviewContext): ReviewContext["deals"] {
  const scopes = new Set(
    conversation.filter(({ unread }) => unread).map(({ opportunity }) => opportunity),
  );
  const due = deals.filter(
    (deal) => deal.needsBrief || scopes.has(null) || scopes.has(deal.opportunity),
  );
  // Skipping a deal would let it continue as if the principal had said nothing, so fail instead.
  if (due.length > MAX_DEALS)
    throw new Error(
      `A model reviews at most ${MAX_DEALS} deals of one intent; run with --reviewer built-in.`,
    );
  return [...due, ...deals.filter((deal) => deal.state === "paused" && !due.includes(deal))].slice(
    0,
    MAX_DEALS,
  );
}
