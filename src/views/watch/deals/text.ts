// The text of the deals screen: a principal's conversation, and a deal's transcript.
import type { DealView, Inbox, IntentView, Question, Terms } from "@proctor/negotiation";
import { limitLines } from "../../deals/briefs.ts";
import { termsText, VERBS } from "../../deals/format.ts";
import { confirmationText, hostLines, marketLines } from "../../deals/market.ts";
import { failureHeading, RETRY_ADVICE, speakerOf } from "../../deals/notices.ts";
import { COLOURS, termWarnings } from "../../deals/status.ts";
import type { Paint } from "../../style.ts";
import { formatTime, label, linesOf, quotation, sections } from "../format.ts";
import type { TextLine } from "../layout.ts";

export function dealState(
  paint: Paint,
  me: string,
  { state, approvedBy, blockedBy }: DealView,
): string {
  return paint(
    COLOURS[state],
    state === "agreed" && !approvedBy.includes(me) && !blockedBy ? "to approve" : state,
  );
}

export function conversationLines(
  paint: Paint,
  intent: IntentView,
  asked: Question[],
  failures: Inbox["failures"],
): TextLine[] {
  const messages = intent.dialogue.flatMap((entry) => {
    const { author, deal, text, at } = entry;
    const who = author === "principal" ? paint("cyan", speakerOf(entry)) : speakerOf(entry);
    const about = deal ? `, about the deal with ${label(deal.with)}` : "";
    return [who + paint("dim", `${about}, ${formatTime(at)}`), ...quotation(paint, text)];
  });
  const due = paint("dim", "Your agent has yet to read this. It does so under `proctor deal run`.");
  return sections(paint, {
    "What you want": [...quotation(paint, intent.text), ...marketLines(intent)],
    "Your limits, which are private": limitLines(intent.standing?.limits ?? {}),
    Conversation: [...messages, ...(intent.awake ? [due] : [])],
    "Your agent asks": asked.flatMap(({ text }) => quotation(paint, text)),
    "Your agent needs you": failures.flatMap((failure) => [
      paint("red", failureHeading(failure)),
      ...quotation(paint, failure.cause),
      RETRY_ADVICE,
    ]),
  });
}

export function transcriptLines(
  paint: Paint,
  me: string,
  deal: DealView,
  asked: Question[],
): TextLine[] {
  const turns = deal.turns.flatMap(({ by, action, terms, message, at }) => [
    `${by === me ? paint("cyan", "Your agent") : label(by)} ${VERBS[action]}${paint("dim", `, ${formatTime(at)}`)}`,
    ...(terms ? linesOf(termsText(terms)).map((text) => ({ lead: "  ", text })) : []),
    ...quotation(paint, message, "  "),
  ]);
  const mine = asked.filter(({ opportunity }) => [null, deal.opportunity].includes(opportunity));
  return sections(paint, {
    [`What ${label(deal.with)} wants`]: quotation(paint, deal.theirIntent),
    "Your limits, which are private": limitLines(deal.limits),
    Turns: turns.length > 0 ? turns : ["None yet."],
    "Agreed terms": deal.termsHash === null ? [] : agreementLines(paint, deal),
    "Where it stands": [
      statusLabel(paint, me, deal),
      ...quotation(paint, deal.reason ?? ""),
      ...hostLines(deal),
    ],
    "Your agent asks": mine.flatMap(({ text }) => quotation(paint, text)),
  });
}

export function agreementLines(paint: Paint, deal: DealView): TextLine[] {
  const terms: Terms = deal.terms ?? {};
  const lines = Object.entries(terms).flatMap(([name, value]) =>
    quotation(paint, termsText({ [name]: value })),
  );
  return [
    ...(lines.length > 0 ? lines : ["There are no terms."]),
    ...termWarnings(deal).map((warning) => paint("yellow", warning)),
  ];
}

function statusLabel(paint: Paint, me: string, deal: DealView): string {
  const other = label(deal.with);
  const words = {
    open:
      confirmationText(deal) ??
      `It is ${label(deal.next ?? "")}'s turn. Turns are taken under \`proctor deal run\`.`,
    paused:
      deal.reason === null ? `It is held up on ${other}'s side.` : "It is held up on your side.",
    declined: "It has ended.",
    agreed: deal.approvedBy.includes(me)
      ? `It waits for ${other} to approve.`
      : `It waits for ${deal.blockedBy ? "your other deals" : "you to approve"}.`,
    approved: "Both of you have approved it.",
    done: "It is done.",
  };
  return paint(COLOURS[deal.state], words[deal.state]);
}
