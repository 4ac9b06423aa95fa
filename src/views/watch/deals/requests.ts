// The dialogs of the deals screen: send a message, answer questions, approve or end a deal.
import type { DealView, IntentView, Principal, Question } from "@proctor/negotiation";
import { UserError } from "../../../errors.ts";
import { count } from "../../../text/clip.ts";
import type { Paint } from "../../style.ts";
import { label, quotation } from "../format.ts";
import type { DialogRequest } from "../screen.ts";
import { agreementLines } from "./text.ts";

export type RunAsPrincipal = (work: (me: Principal) => string) => Promise<string>;

const NEXT = "Your agent acts on it under `proctor deal run`.";

export function messageRequest(
  intent: IntentView,
  deal: DealView | undefined,
  act: RunAsPrincipal,
): DialogRequest {
  return {
    title: `Tell your agent, about ${deal ? `the deal with ${label(deal.with)}` : label(intent.name)}`,
    body: [
      `${deal ? "This deal is" : "Your deals are"} held until it has read this. ` +
        "No counterpart sees it.",
    ],
    wants: "text",
    verb: "send",
    submit: (text) =>
      act((me) => {
        me.tell(text, deal ? { deal: deal.id } : { intent: intent.name });
        return `Sent. ${NEXT}`;
      }),
  };
}

/**
 * The dialog for a batch of questions. It asks them in turn, and saves the answers only at the end.
 */
export function answerRequest(
  paint: Paint,
  batch: Question[],
  act: RunAsPrincipal,
  given: [string, string][] = [],
): DialogRequest {
  const question = batch[given.length] as Question;
  const isLast = given.length === batch.length - 1;
  return {
    title: `Question ${given.length + 1} of ${batch.length} from your agent`,
    body: quotation(paint, question.text),
    wants: "text",
    verb: isLast ? "send" : "next question",
    submit(text) {
      if (!text.trim()) throw new UserError("The answer is empty.");
      const answers: [string, string][] = [...given, [question.id, text]];
      if (!isLast) return answerRequest(paint, batch, act, answers);
      return act((me) => {
        me.answer(Object.fromEntries(answers));
        return `${count(answers.length, "answer")} recorded. ${NEXT}`;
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
