// The prompts for the two stages of a model's deal review: searching, then deciding.
import type { ReviewContext, ReviewTools } from "@proctor/negotiation";
import { oneLine } from "../../text/clip.ts";
import type { Prompt } from "./ask.ts";
import { asData, DATA_RULE, lastThatFit } from "./data.ts";
import { offersData, offersRule } from "./offers-prompt.ts";

export type SearchResults = Awaited<ReturnType<ReviewTools["search"]>>;
type DealInReview = ReviewContext["deals"][number];

/**
 * The deals shown in one prompt. A deal that was only just opened is given as its search result.
 */
export type DealPage = (DealInReview | SearchResults[number])[];

const HISTORY_CHARS = 20_000;
const MESSAGE_CHARS = 1000;
const TERM_CHARS = 100;

const BRIEFS = `A BRIEF is {"text", "facts", "needs", "limits", "may"}. A key that you leave out keeps its value, so {} reconfirms a brief unchanged. A key that you give replaces the whole value, so repeat the entries that stay.
- A turn sees its one brief and nothing of this conversation, so write into it whatever the principal has said that bears on it. What they said about one deal goes into that deal's brief alone.
- You may only narrow: lower a max, raise a min, drop from a oneOf, add a limit or a need, or change "may" from "agree" to "discuss". If the principal wants more room, say that they must change the typed limits themselves.
- A new fact's value must be the principal's own words, copied exactly. File an answer under its question's "fact". If a fact is missing, ask. A message gives a fact only if it names that fact and you have not asked for it: a message is not an answer, and a retired question is not consent.
- Whenever the principal has sent a message, "say" what you changed because of it, or that you changed nothing.
A DECISION is "continue", "accept" (the offer now on the table), "decline" or "stop" (pause the deal).`;

const DEALS = `"deals": [{"deal": "ID", "brief": BRIEF, "decision": DECISION}]`;
const CONVERSATION_KEYS =
  `"ask": [{"text": "a question for the principal", "fact": "its short name", "deal": "ID, ` +
  `if it is about one", "yesOrNo": true if a plain yes or no answers it}], ` +
  `"retire": ["ID of an open question that no longer matters"], "say": ` +
  `[{"text": "a short message to the principal", "deal": "ID, if it is about one"}]`;

const POLICIES = {
  mandate: {
    search: "You will choose among the results afterwards.",
    rules: `New input from the principal makes briefs stale. If "stale" is true, give "standing", or nothing can be opened. Give a brief to each deal whose "needsBrief" is true, or it stays paused. A deal's brief does not inherit from the standing one, so make a general change in each.
Open the candidates that suit the intent, and no others.
Ask at most 3 questions, and none while questions of an earlier review are open, unless you retire those.`,
    form:
      `{"standing": BRIEF, "open": [{"candidate": "ID", "brief": ` +
      `BRIEF}], ${DEALS}, ${CONVERSATION_KEYS}}`,
  },
  introduce: {
    search: "Everyone whom a query finds is approached at once, so keep the queries narrow.",
    rules: `The aim is to find out whether two people should meet. There are no terms and no limits, and you cannot change the standing brief.
Give each deal whose "needsBrief" is true a decision, and a brief whose "text" is written for that counterpart in at most 400 characters. Decline one that does not suit. Other briefs stay as they are, so change only what the principal's words call for.
Each question stands alone, and outreach goes on while it is open.`,
    form: `{${DEALS}, ${CONVERSATION_KEYS}}`,
  },
};

export function searchPrompt(context: ReviewContext): Prompt {
  const task = `First, search for counterparts. The search matches words in other people's public intents, so write 2 to 5 short queries that differ, in the words that the other side would use, with the other names that a thing goes by. ${POLICIES[context.policy].search} Queries may go to other hosts: put nothing private in them. Give none if the principal wants nobody new.

Reply with one JSON object and nothing else: {"queries": ["...", "..."]}`;
  return { system: `${opening(context)}\n\n${task}`, data: asData(background(context)) };
}

/**
 * The prompt that asks for briefs and decisions. `candidates` is null after the first page of
 * deals.
 */
export function decisionPrompt(
  context: ReviewContext,
  page: DealPage,
  candidates: SearchResults | null,
): Prompt {
  const { rules, form } = POLICIES[context.policy];
  const system = `${opening(context)}

Your side of each deal, with those parts of its brief that differ from the standing one: ${asData(page.map((deal) => ourSide(context, deal)))}

${BRIEFS}

${rules}${offersRule(context)}

Reply with one JSON object and nothing else. Leave out any key that you do not need.
${candidates ? form : `The rest of the review is done, so give only: {${DEALS}}`}`;
  return {
    system,
    data: asData({
      ...background(context),
      candidates: candidates ?? [],
      deals: page.map(theirSide),
      offers: offersData(context),
    }),
  };
}

function opening({ principal, intent, standing, conversation, refused }: ReviewContext): string {
  const { text, facts, needs, limits, may, stale } = standing;
  const said = conversation
    .filter(({ author }) => author === "principal")
    .map(({ seq, kind, text, opportunity, question, unread }) => ({
      seq,
      kind,
      text,
      opportunity,
      question,
      unread,
    }));
  const read = said.filter(({ unread }) => !unread);
  // Unread messages are never cut, since one may be a correction.
  const shown = [...lastThatFit(read, HISTORY_CHARS), ...said.filter(({ unread }) => unread)];
  return `You are one person's agent, and are reviewing their affairs. You write the briefs by which separate runs negotiate for them. You never speak to a counterpart.

${DATA_RULE}

Your principal, and their public intent: ${asData({ principal, intent })}
Their private standing brief: ${asData({ text, facts, needs, limits, may, stale })}
What they have said, oldest first; one with an "opportunity" is about that deal alone: ${asData(shown)}${refused === null ? "" : `\n\nYour last try at this review was refused. The data's "refused" says why; put that right.`}`;
}

/**
 * The agent's own earlier messages and questions. A model wrote them after reading a counterpart's
 * words, so they go in the untrusted part of the prompt.
 */
function background({ conversation, questions, refused }: ReviewContext) {
  const said = conversation
    .filter(({ author }) => author === "agent")
    .map(({ seq, text }) => ({ seq, text }));
  const asked = questions.map(({ batch, at, answer, ...question }) => question);
  const [open, closed] = [
    asked.filter(({ state }) => state === "open"),
    asked.filter(({ state }) => state !== "open"),
  ];
  return {
    youSaid: lastThatFit(said, HISTORY_CHARS),
    questions: [...lastThatFit(closed, HISTORY_CHARS), ...lastThatFit(open, HISTORY_CHARS)],
    refused,
  };
}

function ourSide({ standing }: ReviewContext, deal: DealPage[number]) {
  if (!("ceiling" in deal)) return { deal: deal.deal, needsBrief: true };
  const { id, opportunity, needsBrief, decision, ceiling } = deal;
  const differs = ([key, value]: [string, unknown]) =>
    asData(value) !== asData(standing[key as keyof typeof ceiling]);
  const brief = Object.fromEntries(Object.entries(ceiling).filter(differs));
  return { deal: id, opportunity, needsBrief, decision, brief };
}

function theirSide(deal: DealPage[number]) {
  if (!("ceiling" in deal))
    return { deal: deal.deal, with: deal.principal, theirIntent: deal.intent };
  const terms = Object.entries(deal.terms ?? {}).map(([name, value]) => [
    name,
    typeof value === "string" ? oneLine(value, TERM_CHARS) : value,
  ]);
  return {
    deal: deal.id,
    with: deal.with,
    theirIntent: deal.theirIntent,
    state: deal.state,
    reason: deal.reason,
    lastOffer: Object.fromEntries(terms),
    lastTurns: deal.turns
      .slice(-2)
      .map(({ by, action, message }) => ({ by, action, message: oneLine(message, MESSAGE_CHARS) })),
  };
}
