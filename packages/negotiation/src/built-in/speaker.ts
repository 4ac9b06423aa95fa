// A speaker that bargains from the typed limits alone. It reads no messages, so nothing that a
// counterpart says in one can influence it.
import { isDeepStrictEqual } from "node:util";
import { BOUNDS } from "../bounds.ts";
import type { Terms } from "../model.ts";
import type { TurnContext } from "../ports.ts";
import { yesOrNo } from "../rules/answers.ts";
import { missingFacts } from "../rules/authority.ts";
import { breaches, ownValue, unlimitedTerms } from "../rules/limits.ts";
import { utility } from "../rules/utility.ts";
import { describeTerms } from "../rules/wording.ts";
import type { Speech } from "../schemas.ts";
import { nextOffer } from "./concession.ts";
import { matchOf } from "./introductions.ts";
import type { Offers } from "./positions.ts";
import { askingForMore, isOutbidInOurFavour } from "./same-side.ts";

const MEETING_FACT = "wants to meet this counterpart";
/** Whether to recommend a meeting. Null leaves it to the principal. */
const MEETS = { clear: true, weak: null, none: false };

export function builtInSpeaker(context: TurnContext): Speech {
  const speech = chooseMove(context);
  // After a refusal, send no message: a stock phrase may have matched words of the private brief.
  return context.refused === null ? speech : { ...speech, message: "" };
}

function chooseMove(context: TurnContext): Speech {
  const { limits, facts, turns, legalActions, counterpart, decision } = context;
  if (decision === "decline") return { action: "decline", message: "We will not go on with this." };
  const offers = offersOf(context);
  const objection = decision === "accept" ? null : objectionTo(context, offers);
  if (objection) return objection;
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
    const term = describeTerms(Object.fromEntries([unasked]));
    const question =
      `${counterpart.principal} wants ${term}, which your limits do not name. ` +
      "May your agent agree to it, yes or no?";
    return { question, fact: consentTo(unasked), yesOrNo: true };
  }
  const allowed = Object.fromEntries(
    extras.filter((term) => yesOrNo(ownValue(facts, consentTo(term)))),
  );

  const terms = { ...allowed, ...plannedTerms(context, offers) };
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
        `You said to accept, but ${describeTerms(offer)} is outside your limits. Widen them, ` +
        "or decide again.",
    };
  const isGoodEnough =
    utility(limits, offer) >= utility(limits, terms) ||
    isDeepStrictEqual(offer, offers.ours.at(-1));
  const suits = isAllowed && (isLast || decision === "accept" || isGoodEnough);
  if (suits && context.may === "discuss")
    return {
      question:
        `${describeTerms(offer)} would suit, but your agent may only discuss. ` +
        "Let it agree, or decline.",
    };
  if (suits && legalActions.includes("accept") && context.refused === null)
    return { action: "accept", message: "Agreed." };
  if (suits) return { action: "counter", terms: offer, message: "That suits us." };
  if (isLast) return { action: "decline", message: "We are too far apart." };
  return { action: "counter", terms, message: "Here is what we can do." };
}

/** The move to make if the counterpart is, or may be, the wrong one to deal with at all. */
function objectionTo(context: TurnContext, offers: Offers): Speech | null {
  const { limits, pull, policy, intent, counterpart, facts } = context;
  if (pull === "same" || (pull === "unknown" && isOutbidInOurFavour(limits, offers)))
    return { action: "decline", message: "We seem to be on the same side of this deal." };
  if (policy !== "introduce") return null;
  const match = matchOf(intent, counterpart.intent);
  const isWanted = yesOrNo(ownValue(facts, MEETING_FACT)) ?? MEETS[match];
  if (isWanted === null) {
    const question =
      `Your intent has little in common with that of ${counterpart.principal}. ` +
      "Would you like to meet them, yes or no?";
    return { question, fact: MEETING_FACT, yesOrNo: true };
  }
  return isWanted ? null : { action: "decline", message: "This does not look like a match." };
}

function offersOf({ turns }: TurnContext): Offers {
  const by = (parity: number) =>
    turns.filter((_, index) => index % 2 === parity % 2).map(({ terms }) => terms ?? {});
  return { ours: by(turns.length), theirs: by(turns.length + 1) };
}

function plannedTerms({ limits, turns, pull }: TurnContext, offers: Offers): Terms {
  const planned = nextOffer(limits, offers);
  if (pull !== "unknown") return planned;
  if (turns.length === 1) return askingForMore(limits, planned, offers.theirs[0] ?? {});
  // The responder may only be testing which side we are on, so it is offered the same again.
  const [first = {}] = offers.ours;
  const isTested = turns.length === 2 && utility(limits, offers.theirs[0] ?? {}) > 0;
  return isTested && breaches(limits, first).length === 0 ? first : planned;
}

function openingOf({ policy, principal, counterpart }: TurnContext): string {
  return policy === "introduce"
    ? `Should ${principal} and ${counterpart.principal} meet?`
    : "Here is our first offer.";
}
