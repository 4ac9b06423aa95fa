// A speaker that bargains from the typed limits alone. It reads no free text, so nothing that a
// counterpart writes can influence it.
import { isDeepStrictEqual } from "node:util";
import { BOUNDS } from "../bounds.ts";
import type { Terms } from "../model.ts";
import type { TurnContext } from "../ports.ts";
import { missingFacts } from "../rules/authority.ts";
import { breaches, ownValue, unlimitedTerms } from "../rules/limits.ts";
import type { Speech } from "../schemas.ts";
import { yesOrNo } from "./answers.ts";
import { nextValue } from "./concession.ts";

export function builtInSpeaker(context: TurnContext): Speech {
  const speech = chooseMove(context);
  // After a refusal, send no message: a stock phrase may have matched words of the private brief.
  return context.refused === null ? speech : { ...speech, message: "" };
}

function chooseMove(context: TurnContext): Speech {
  const { limits, facts, turns, legalActions, counterpart, decision } = context;
  if (decision === "decline") return { action: "decline", message: "We will not go on with this." };
  const [lacking] = missingFacts(context);
  if (lacking !== undefined)
    return { question: `What should your agent take "${lacking}" to be?`, fact: lacking };

  const offer = turns.at(-1)?.terms ?? null;
  const extras = Object.entries(offer ?? {}).filter(([name]) =>
    unlimitedTerms(limits, offer ?? {}).includes(name),
  );
  const consentTo = ([name, value]: [string, unknown]) =>
    `may agree to ${name} = ${JSON.stringify(value)}`;
  const unasked = extras.find((term) => yesOrNo(ownValue(facts, consentTo(term))) === null);
  if (unasked) {
    const term = `${unasked[0]} = ${JSON.stringify(unasked[1])}`;
    const question =
      `${counterpart.principal} wants ${term}, which your limits do not name. ` +
      "May your agent agree to it, yes or no?";
    return { question, fact: consentTo(unasked) };
  }
  const allowed = Object.fromEntries(
    extras.filter((term) => yesOrNo(ownValue(facts, consentTo(term)))),
  );

  const terms = { ...allowed, ...plannedTerms(context) };
  const [impossible] = breaches(limits, terms);
  if (impossible)
    return { question: `Your limits leave no room on ${impossible}. Set that limit again.` };
  if (!offer) return { action: "propose", terms, message: openingOf(context) };

  const isLast = turns.length === BOUNDS.turns - 1;
  const isAllowed =
    breaches(limits, offer).length === 0 && extras.length === Object.keys(allowed).length;
  if (decision === "accept" && !isAllowed)
    return {
      question:
        `You said to accept, but ${JSON.stringify(offer)} is outside your limits. Widen them, ` +
        "or decide again.",
    };
  const suits = isAllowed && (isLast || decision === "accept" || isDeepStrictEqual(terms, offer));
  if (suits && context.may === "discuss")
    return {
      question:
        `${JSON.stringify(offer)} would suit, but your agent may only discuss. ` +
        "Let it agree, or decline.",
    };
  if (suits && legalActions.includes("accept") && context.refused === null)
    return { action: "accept", message: "Agreed." };
  if (suits) return { action: "counter", terms: offer, message: "That suits us." };
  if (isLast) return { action: "decline", message: "We are too far apart." };
  return { action: "counter", terms, message: "Here is what we can do." };
}

function plannedTerms({ limits, turns }: TurnContext): Terms {
  // The opener's last offer is the 11th turn. The responder's is the 10th, since nothing could
  // follow the 12th.
  const round = {
    made: Math.floor(turns.length / 2),
    last: BOUNDS.turns / 2 - 1 - (turns.length % 2),
  };
  const offers = turns.filter((_, index) => index % 2 !== turns.length % 2);
  const planned = Object.entries(limits).map(([name, limit]) => {
    const theirs = offers.flatMap(({ terms }) => ownValue(terms, name) ?? []);
    return [name, nextValue(limit, theirs, round)];
  });
  return Object.fromEntries(planned.filter(([, value]) => value !== undefined));
}

function openingOf({ policy, principal, counterpart }: TurnContext): string {
  return policy === "introduce"
    ? `Should ${principal} and ${counterpart.principal} meet?`
    : "Here is our first offer.";
}
