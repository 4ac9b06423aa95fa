// The text of the deals screen: a principal's conversation, and a deal's transcript.
import type { Inbox, Question, Terms } from "@proctor/negotiation";
import type { ShownDeal, ShownIntent } from "../../../deals/side.ts";
import { failureText, RETRY_ADVICE } from "../../../deals/standing.ts";
import { termsText, VERBS } from "../../deals/format.ts";
import { hostLines, marketLines } from "../../deals/market.ts";
import { dealName, speakerOf } from "../../deals/notices.ts";
import { COLOURS } from "../../deals/status.ts";
import type { Paint } from "../../style.ts";
import { formatTime, label, linesOf, quotation, sections } from "../format.ts";
import type { TextLine } from "../layout.ts";

export function inDealColour(paint: Paint, { state, standing }: ShownDeal, text: string): string {
  const isStuck = standing.need === "stuck" || standing.need === "failure";
  return paint(isStuck ? "red" : COLOURS[state], text);
}

export function conversationLines(
  paint: Paint,
  intent: ShownIntent,
  asked: Question[],
  failures: Inbox["failures"],
): TextLine[] {
  const messages = intent.dialogue.flatMap((entry) => {
    const { author, deal, text, at } = entry;
    const who = author === "principal" ? paint("cyan", speakerOf(entry)) : speakerOf(entry);
    const about = deal ? `, about ${dealName(deal)}` : "";
    return [who + paint("dim", `${about}, ${formatTime(at)}`), ...quotation(paint, text)];
  });
  const due = paint("dim", "Your agent has yet to read this. It does so under `proctor deal run`.");
  return sections(paint, {
    "What you want": [...quotation(paint, intent.text), ...marketLines(intent)],
    "Your limits, which are private": intent.limitLines,
    Conversation: [...messages, ...(intent.awake ? [due] : [])],
    "Your agent asks": asked.flatMap(({ text }) => quotation(paint, text)),
    "Your agent needs you": failureLines(paint, failures),
  });
}

export function transcriptLines(
  paint: Paint,
  me: string,
  deal: ShownDeal,
  asked: Question[],
  failures: Inbox["failures"],
): TextLine[] {
  const turns = deal.turns.flatMap(({ by, action, terms, message, at }) => [
    `${by === me ? paint("cyan", "Your agent") : label(by)} ${VERBS[action]}${paint("dim", `, ${formatTime(at)}`)}`,
    ...(terms ? linesOf(termsText(terms)).map((text) => ({ lead: "  ", text })) : []),
    ...quotation(paint, message, "  "),
  ]);
  const { says, reason } = deal.standing;
  return sections(paint, {
    [`What ${label(deal.with)} wants`]: quotation(paint, deal.theirIntent),
    "Your limits, which are private": deal.limitLines,
    Turns: turns.length > 0 ? turns : ["None yet."],
    "Agreed terms": deal.termsHash === null ? [] : agreementLines(paint, deal),
    "Where it stands": [
      inDealColour(paint, deal, says),
      ...quotation(paint, reason ?? ""),
      ...hostLines(deal, { staysOpen: true }),
    ],
    "Your agent asks": asked.flatMap(({ text }) => quotation(paint, text)),
    "Your agent needs you": failureLines(paint, failures),
  });
}

export function agreementLines(paint: Paint, deal: ShownDeal): TextLine[] {
  const terms: Terms = deal.terms ?? {};
  const lines = Object.entries(terms).flatMap(([name, value]) =>
    quotation(paint, termsText({ [name]: value })),
  );
  return [
    ...(lines.length > 0 ? lines : ["There are no terms."]),
    ...deal.warnings.map((warning) => paint("yellow", warning)),
  ];
}

function failureLines(paint: Paint, failures: Inbox["failures"]): TextLine[] {
  return failures.flatMap((failure) => [
    paint("red", failureText(failure)),
    ...quotation(paint, failure.cause),
    RETRY_ADVICE,
  ]);
}
