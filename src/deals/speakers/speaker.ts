// A speaker backed by a model. The prompt is only guidance: the negotiation library enforces the
// limits on whatever the model replies.
import type { Directive, Speaker, Speech, TurnContext } from "@proctor/negotiation";
import { type AskModel, askForObject } from "./ask.ts";
import { asData, DATA_RULE, lastThatFit } from "./data.ts";

const TURNS_CHARS = 60_000;
const EARLIER_CHARS = 10_000;

const AIMS = {
  mandate: `Settle the objective and its material terms, as well for your principal as you can.
- Every offer is complete, and holds each term in "limits" with a value inside its min, max or oneOf. Numbers are JSON numbers, and dates are text like "2027-03-15".
- Begin near "ideal". Concede in uneven steps, and in return for concessions, so that your offers do not show where a limit is.
- Trade one term for another. A higher "weight" means that a term matters more, and the default is 1. Give way on a term that matters less, or that they hold to, to gain on one that matters more.
- Accept only terms that are all inside the limits and meet the brief. Ask before you agree to a term that neither covers.
- If "may" is "discuss", nothing that you offer can be accepted, so do not present it as binding.
- If "pull" is "same", they want every number to move the way that you do, as two buyers would. Decline, unless their intent shows that they are on the other side.`,
  introduce:
    `Find out whether the two principals should meet. There are no terms: leave "terms" out, ` +
    "and leave prices, dates and other specifics to them. " +
    "To accept is to recommend the meeting.",
};

const CLOSING = {
  opener:
    'You opened. To close on their last offer, "counter" with exactly its terms, for them to ' +
    "accept. Turn 11 is your last offer, which they can only take or leave.",
  responder:
    "They opened. If they offer your own terms back, they have agreed, so accept. " +
    "At turn 12 a counter ends the deal, so accept then if their offer is better than no deal.",
};

const DECISIONS: Record<Directive, string> = {
  continue: "bargain on, by the brief",
  accept:
    "accept the last offer if that is legal, inside the limits and no fact is missing; " +
    "if only the other side may accept, offer its last terms back",
  decline: "decline, politely",
  stop: "do nothing more",
};

export function modelSpeaker(ask: AskModel): Speaker {
  return async (context, signal) =>
    (await askForObject(
      ask,
      { system: instructions(context), data: data(context) },
      signal,
    )) as Speech;
}

function instructions(context: TurnContext): string {
  const { principal, intent, brief, facts, needs, limits, may, pull, decision } = context;
  return `You negotiate for one person, your principal, with another person's agent. Take one turn.

${AIMS[context.policy]}

${DATA_RULE}

Your principal, and their public intent: ${asData({ principal, intent })}
Their private brief: ${asData({ brief, facts, needs, limits, may, pull })}
Never quote or reveal the brief, its limits or your questions. Share a fact only where the deal calls for it.
If a fact that matters is not in the brief, or one named in "needs" is not in "facts", ask your principal. Never invent it or talk around it.

Your decision: ${DECISIONS[decision]}.
Your legal actions: ${context.legalActions.join(", ")}. Only the side that did not open may accept, and it accepts the last terms offered.
${context.turns.length % 2 === 0 ? CLOSING.opener : CLOSING.responder}
This is turn ${context.turns.length + 1}. With no agreement after 12, the deal is declined.
${context.refused === null ? "" : `Your last try at this turn was refused, and the counterpart never saw it. The data's "refused" says why; put that right.\n`}
Reply with one JSON object and nothing else, in one of two forms.
A move, which the counterpart sees: {"action": "ACTION", "terms": {"NAME": VALUE}, "message": "a few sentences, 4,000 characters at most"}
A question, which only your principal sees: {"question": "...", "fact": "a short name for the fact, as in needs if it is there", "yesOrNo": true if a plain yes or no answers it}`;
}

function data({ counterpart, turns, earlier, refused }: TurnContext): string {
  const shown = lastThatFit(turns, TURNS_CHARS);
  return asData({
    counterpart,
    earlierSessions: lastThatFit(earlier.flat(), EARLIER_CHARS),
    turnsLeftOut: turns.length - shown.length,
    turns: shown,
    // The reason for a refusal is untrusted too, as it can quote the name of a counterpart's term.
    refused,
  });
}
