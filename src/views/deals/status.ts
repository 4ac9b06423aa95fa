// Formats a principal's deals and inbox for the terminal.
import type { DealState, DealView, Inbox, IntentView } from "@proctor/negotiation";
import { count } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import type { Colour, Paint } from "../style.ts";
import { briefLines, limitLines } from "./briefs.ts";
import { commandLine, indented, moveLines, quoted, termLines, withTerms } from "./format.ts";
import { alsoApprovedText, confirmationText, hostLines, notLookingText } from "./market.ts";
import { dealName, noticeLines, typedChangeLines } from "./notices.ts";

type Questions = Inbox["questions"];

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
  questions: Questions,
  intents: IntentView[],
  paint: Paint,
): string {
  const rows = deals.flatMap((deal) => [
    ...headline(deal, paint),
    ...indented(nextStepLines(me, deal, questions, paint)),
  ]);
  const idle = intents
    .filter(
      ({ name, state, revoked, looking }) =>
        revoked || !looking || state !== "active" || !deals.some((deal) => deal.intent === name),
    )
    .map((intent) => `${plain(intent.name)} ${idleReason(intent)}`);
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
function nextStepLines(me: string, deal: DealView, questions: Questions, paint: Paint): string[] {
  return [...waitLines(me, deal, questions, paint), ...hostLines(deal)];
}

function waitLines(me: string, deal: DealView, questions: Questions, paint: Paint): string[] {
  const { id, state, reason, opportunity } = deal;
  const other = plain(deal.with);
  if (state === "done") return [];
  if (state === "approved" && deal.hired)
    return ["An agent is hired under it, so it is done once that work has been verified."];
  if (state === "approved") return [`Once it is carried out: ${commandLine(me, "done", id)}`];
  if (state === "agreed" && reason === null)
    return deal.approvedBy.includes(me)
      ? [`It waits for ${other} to approve.`]
      : approveLines(me, deal);
  if (reason === null)
    return [
      state === "paused"
        ? `It is held up on ${other}'s side.`
        : (confirmationText(deal) ?? `It is ${plain(deal.next ?? other)}'s turn.`),
    ];
  const why = quoted(reason, paint);
  if (state !== "paused" || questions.some((asked) => asked.opportunity === opportunity))
    return why;
  if (deal.blockedBy === "needs-brief" && questions.length === 0)
    return [...why, ...typedChangeLines(me, { intent: deal.intent })];
  // Only a stall after refused turns is cleared by `wake`. Other reasons say what they need.
  return deal.blockedBy === "refused-turns"
    ? [...why, `To try again: ${commandLine(me, "wake", "--intent", quote(plain(deal.intent)))}`]
    : why;
}

function approveLines(me: string, deal: DealView): string[] {
  const command = commandLine(me, "approve", deal.id, "--terms", deal.termsHash ?? "");
  return [...termWarnings(deal), alsoApprovedText(deal), `To approve: ${command}`].filter(Boolean);
}

/** What a person should know of the terms before they approve them. */
export function termWarnings(deal: DealView): string[] {
  const broken = Object.entries(deal.limits).filter(([name]) => deal.outsideLimits.includes(name));
  const outside = limitLines(Object.fromEntries(broken)).map(
    (limit) => `Warning: these terms are outside your limit as it now is, ${limit}.`,
  );
  return [...outside, unnamedText(deal)].filter(Boolean);
}

export function unnamedText({ unnamedTerms }: DealView): string {
  return unnamedTerms.length > 0
    ? "Your limits do not name these terms, " +
        `so nothing has checked them: ${unnamedTerms.map(plain).join(", ")}.`
    : "";
}

export function approvalText(me: string, deal: DealView): string {
  const terms = termLines(deal.terms);
  const head =
    `Deal ${deal.id}, agreed ` +
    `with ${plain(deal.with)}${terms.length > 0 ? ":" : ", has no terms."}`;
  return [head, ...indented(terms), ...approveLines(me, deal)].join("\n");
}

export function dealText(
  me: string,
  deal: DealView,
  sessions: DealView[],
  questions: Questions,
  paint: Paint,
): string {
  const turns = deal.turns.flatMap((turn, index) => {
    const [said, ...message] = moveLines(turn.by, turn, paint);
    return [`${String(index + 1).padStart(2)}. ${said}`, ...indented(message, 4)];
  });
  const asked = questions.filter(({ opportunity }) => opportunity === deal.opportunity);
  const sections = [
    [...headline(deal, paint), ...indented(nextStepLines(me, deal, questions, paint))],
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

export function inboxText(
  me: string,
  { questions, approvals, paused, ...notices }: Inbox,
  paint: Paint,
): string {
  const asked = questions.flatMap(({ id, deal, intent, text, yesOrNo }) => {
    const about = (deal ? dealName(deal) : plain(intent)) + (yesOrNo ? " (yes or no)" : "");
    return [
      `${paint("yellow", `Question ${id}`)}, about ${about}`,
      ...indented(quoted(text, paint)),
    ];
  });
  const answer = `To answer: ${commandLine(me, "answer", ...questions.map(({ id }) => `${id} "..."`))}`;
  const stalled = paused.filter(
    ({ opportunity, intent, blockedBy }) =>
      blockedBy === "refused-turns" ||
      !questions.some(
        (one) => one.intent === intent && [null, opportunity].includes(one.opportunity),
      ),
  );
  const sections = [
    noticeLines(notices, paint),
    asked.length > 0 ? [...asked, answer] : [],
    ...approvals.map((deal) => [approvalText(me, deal)]),
    ...stalled.map((deal) => [
      ...headline(deal, paint),
      ...indented(nextStepLines(me, deal, questions, paint)),
    ]),
  ];
  return paragraphs(sections) || `Nothing waits for ${me}.`;
}

function paragraphs(sections: string[][]): string {
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
