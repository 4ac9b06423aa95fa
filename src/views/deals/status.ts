// Formats a principal's deals and inbox for the terminal.
import type { DealState, DealView, Inbox, IntentView } from "@proctor/negotiation";
import { type AgentWaits, type Standing, standingOf } from "../../deals/standing.ts";
import { approvalWarnings } from "../../deals/warnings.ts";
import { count } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import type { Colour, Paint } from "../style.ts";
import { briefLines } from "./briefs.ts";
import { commandLine, indented, moveLines, quoted, termLines, withTerms } from "./format.ts";
import { hostLines, notLookingText } from "./market.ts";
import { dealName, noticeLines, typedChangeLines } from "./notices.ts";

export const COLOURS: Record<DealState, Colour> = {
  open: "cyan",
  paused: "yellow",
  declined: "dim",
  agreed: "yellow",
  approved: "green",
  done: "green",
};

export function statusText(
  me: string,
  deals: DealView[],
  waits: AgentWaits,
  intents: IntentView[],
  paint: Paint,
): string {
  const rows = deals.flatMap((deal) => [
    ...headline(deal, paint),
    ...indented(nextStepLines(me, deal, waits, paint)),
  ]);
  const idle = intents
    .filter(
      ({ name, state, revoked, looking }) =>
        revoked || !looking || state !== "active" || !deals.some((deal) => deal.intent === name),
    )
    .map((intent) => `${plain(intent.name)} ${idleReason(intent)}`);
  const { questions } = waits;
  const asked =
    questions.length > 0
      ? [`Your agent has ${count(questions.length, "question")}: ${commandLine(me, "inbox")}`]
      : [];
  const live = deals.filter(({ state, terms }) => terms && state !== "done");
  const compare =
    new Set(live.map(({ intent }) => intent)).size < live.length
      ? [`To compare the offers: ${commandLine(me, "offers")}`]
      : [];
  return [...rows, ...idle, ...compare, ...asked].join("\n");
}

function idleReason(intent: IntentView): string {
  const { state, revoked, looking, awake, networks } = intent;
  if (state !== "active") return `is ${state}.`;
  if (revoked) return "is revoked; add its mandate again to go on.";
  if (!looking) return notLookingText(intent);
  return awake
    ? "has no deals yet; it waits for `proctor deal run`."
    : `has no deals yet; it can be found in ${networks.join(", ")}, by the words that it uses.`;
}

function headline(deal: DealView, paint: Paint): string[] {
  const head = `${deal.id}  ${paint(COLOURS[deal.state], deal.state)} with ${plain(deal.with)}`;
  const by = plain(deal.turns.findLast(({ terms }) => terms)?.by ?? "");
  const separator = deal.termsHash === null ? `; last offer, by ${by}: ` : ": ";
  return withTerms(head, separator, deal.terms, paint);
}

/** Says what a deal is waiting for, and which command would move it on. */
function nextStepLines(me: string, deal: DealView, waits: AgentWaits, paint: Paint): string[] {
  const { says, reason, next } = standingOf(me, deal, waits);
  return [
    says,
    ...quoted(reason ?? "", paint),
    ...commandLines(me, deal, next),
    ...hostLines(deal),
  ];
}

/** The commands for the act that moves a deal on. */
export function commandLines(me: string, deal: DealView, next: Standing["next"]): string[] {
  const { id, termsHash } = deal;
  const intent = ["--intent", quote(plain(deal.intent))];
  switch (next) {
    case "approve":
      return [
        ...approvalWarnings(deal),
        `To approve: ${commandLine(me, "approve", id, "--terms", termsHash ?? "")}`,
      ];
    case "done":
      return [`Once it is carried out: ${commandLine(me, "done", id)}`];
    case "wake":
      return [`To try again: ${commandLine(me, "wake", ...intent)}`];
    case "resume":
      return [`To resume: ${commandLine(me, "resume", ...intent)}`];
    case "continue":
      return [`To go on: ${commandLine(me, "tell", "--decide", "continue", "--deal", id)}`];
    case "limits":
      return typedChangeLines(me, { deal: id }, deal.limits);
    case null:
      return [];
  }
}

export function approvalText(me: string, deal: DealView): string {
  const terms = termLines(deal.terms);
  const head =
    `Deal ${deal.id}, agreed ` +
    `with ${plain(deal.with)}${terms.length > 0 ? ":" : ", has no terms."}`;
  return [head, ...indented(terms), ...commandLines(me, deal, "approve")].join("\n");
}

export function dealText(
  me: string,
  deal: DealView,
  sessions: DealView[],
  waits: AgentWaits,
  paint: Paint,
): string {
  const turns = deal.turns.flatMap((turn, index) => {
    const [said, ...message] = moveLines(turn.by, turn, paint);
    return [`${String(index + 1).padStart(2)}. ${said}`, ...indented(message, 4)];
  });
  const asked = waits.questions.filter(({ opportunity }) => opportunity === deal.opportunity);
  const sections = [
    [...headline(deal, paint), ...indented(nextStepLines(me, deal, waits, paint))],
    [paint("bold", `What ${plain(deal.with)} wants`), ...indented(quoted(deal.theirIntent, paint))],
    [paint("bold", "Turns"), ...indented(turns.length > 0 ? turns : ["None yet."])],
    [
      ...briefLines(deal.brief, paint),
      ...(deal.decision === "continue" ? [] : [`  The decision is to ${deal.decision}.`]),
    ],
    sessions.length > 0
      ? [
          paint("bold", "Other sessions"),
          ...indented(sessions.flatMap((one) => headline(one, paint))),
        ]
      : [],
    asked.length > 0 ? [`Your agent has a question about it: ${commandLine(me, "inbox")}`] : [],
  ];
  return paragraphs(sections);
}

export function inboxText(me: string, inbox: Inbox, paint: Paint): string {
  const { questions, approvals, paused } = inbox;
  const asked = questions.flatMap(({ id, deal, intent, text, yesOrNo }) => {
    const about = (deal ? dealName(deal) : plain(intent)) + (yesOrNo ? " (yes or no)" : "");
    return [
      `${paint("yellow", `Question ${id}`)}, about ${about}`,
      ...indented(quoted(text, paint)),
    ];
  });
  const answer = `To answer: ${commandLine(me, "answer", ...questions.map(({ id }) => `${id} "..."`))}`;
  const stuck = paused.filter((deal) => standingOf(me, deal, inbox).need === "stuck");
  const sections = [
    noticeLines(inbox, paint),
    asked.length > 0 ? [...asked, answer] : [],
    ...approvals.map((deal) => [approvalText(me, deal)]),
    ...stuck.map((deal) => [
      ...headline(deal, paint),
      ...indented(nextStepLines(me, deal, inbox, paint)),
    ]),
  ];
  return paragraphs(sections) || `Nothing waits for ${me}.`;
}

function paragraphs(sections: string[][]): string {
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
