// The dialogs of the deals screen: send a message, answer questions, approve or end a deal.
import type { DealView, Inbox, IntentView, Principal } from "@proctor/negotiation";
import { UserError } from "../../../errors.ts";
import { count } from "../../../text/clip.ts";
import { plain } from "../../../text/printable.ts";
import { alsoApprovedText } from "../../deals/market.ts";
import { dealName, typedChangeLines } from "../../deals/notices.ts";
import type { Paint } from "../../style.ts";
import { label, quotation } from "../format.ts";
import type { DialogRequest } from "../screen.ts";
import { agreementLines } from "./text.ts";

export type RunAsPrincipal = (work: (me: Principal) => string) => Promise<string>;

const NEXT = "Your agent acts on it under `proctor deal run`.";

export function messageRequest(
  me: string,
  intent: IntentView,
  deal: DealView | undefined,
  act: RunAsPrincipal,
): DialogRequest {
  const about = deal ? { deal: deal.id } : { intent: intent.name };
  return {
    title: `Tell your agent, about ${deal ? `the deal with ${label(deal.with)}` : label(intent.name)}`,
    body: [
      `${deal ? "This deal is" : "Your deals are"} held until it has read this. ` +
        "No counterpart sees it.",
      "A message changes no limit. Unless a model reviews it, your agent waits for your word.",
      ...typedChangeLines(me, about),
    ],
    wants: "text",
    verb: "send",
    submit: (text) =>
      act((principal) => {
        const { notes } = principal.tell(text, about);
        return ["Sent.", ...notes.map(plain), NEXT].join(" ");
      }),
  };
}

/**
 * The dialog for a batch of questions. It asks them in turn, and saves the answers only at the end.
 */
export function answerRequest(
  paint: Paint,
  batch: Inbox["questions"],
  act: RunAsPrincipal,
  given: [string, string][] = [],
): DialogRequest {
  const question = batch[given.length] as Inbox["questions"][number];
  const isLast = given.length === batch.length - 1;
  return {
    title: `Question ${given.length + 1} of ${batch.length} from your agent`,
    body: [
      ...(question.deal ? [`About ${dealName(question.deal)}`] : []),
      ...quotation(paint, question.text),
      ...(question.yesOrNo ? [paint("dim", "Answer yes or no.")] : []),
    ],
    wants: "text",
    verb: isLast ? "send" : "next question",
    submit(text) {
      if (!text.trim()) throw new UserError("The answer is empty.");
      const answers: [string, string][] = [...given, [question.id, text]];
      if (!isLast) return answerRequest(paint, batch, act, answers);
      return act((me) => {
        const { notes } = me.answer(Object.fromEntries(answers));
        return [`${count(answers.length, "answer")} recorded.`, ...notes, NEXT].join(" ");
      });
    },
  };
}

export function approvalRequest(paint: Paint, deal: DealView, act: RunAsPrincipal): DialogRequest {
  const hash = deal.termsHash ?? "";
  return {
    title: `Approve the deal with ${label(deal.with)}`,
    body: [
      ...agreementLines(paint, deal),
      ...(deal.alsoApproved.length > 0 ? [paint("yellow", alsoApprovedText(deal))] : []),
      paint("dim", `You approve exactly these terms: ${label(hash)}`),
    ],
    wants: "yes",
    verb: "approve",
    submit: () =>
      act((me) => {
        me.approve(deal.id, hash);
        return `You have approved deal ${deal.id}.`;
      }),
  };
}

export function rejectionRequest(deal: DealView, act: RunAsPrincipal): DialogRequest {
  return {
    title: `End the deal with ${label(deal.with)}`,
    body: ["They are told that it has ended. To bargain again, there is `proctor deal reopen`."],
    wants: "yes",
    verb: "end it",
    submit: () =>
      act((me) => {
        me.reject(deal.id);
        return `Deal ${deal.id} has ended.`;
      }),
  };
}
