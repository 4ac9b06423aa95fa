// The dialogs of the deals screen. Each sends the version of what was shown when it opened.
import type { DealAct } from "../../../actions/deal/act.ts";
import { LIMIT_PARTS } from "../../../deals/limit-parts.ts";
import type { DealNeed, ShownDeal, ShownIntent } from "../../../deals/side.ts";
import { PLAIN_ACTS } from "../../../deals/standing.ts";
import { UserError } from "../../../errors.ts";
import { dealName } from "../../deals/notices.ts";
import type { Paint } from "../../style.ts";
import { label, quotation } from "../format.ts";
import type { DialogRequest } from "../screen.ts";
import { agreementLines } from "./text.ts";

export type SendAct = (asked: DealAct & { version: string }) => Promise<string>;

const LIMIT = new RegExp(`^(.+)\\.(${LIMIT_PARTS.join("|")})\\s*=(.*)$`);
const LIMIT_FORMS = "Write it like price.max=4500 or licence.oneOf=MIT,ISC.";

const aboutOf = (intent: ShownIntent, deal: ShownDeal | undefined) =>
  deal
    ? { deal: deal.id, version: deal.version }
    : { intent: intent.name, version: intent.version };

const nameOf = (intent: ShownIntent, deal: ShownDeal | undefined) =>
  deal ? `the deal with ${label(deal.with)}` : label(intent.name);

export function messageRequest(
  intent: ShownIntent,
  deal: ShownDeal | undefined,
  send: SendAct,
): DialogRequest {
  return {
    title: `Tell your agent, about ${nameOf(intent, deal)}`,
    body: [
      `${deal ? "This deal is" : "Your deals are"} held until it has read this. ` +
        "No counterpart sees it.",
      "A message changes no limit. Unless a model reviews it, your agent waits for your word.",
      "To set a limit or to withdraw, go back and press L or x.",
    ],
    wants: "text",
    verb: "send",
    submit: (text) => send({ act: "tell", text, ...aboutOf(intent, deal) }),
  };
}

export function limitRequest(
  intent: ShownIntent,
  deal: ShownDeal | undefined,
  send: SendAct,
): DialogRequest {
  return {
    title: `Set a limit for ${nameOf(intent, deal)}`,
    body: [...(deal ?? intent).limitLines, LIMIT_FORMS],
    wants: "text",
    verb: "set",
    submit(text) {
      const [, term, part, value] = LIMIT.exec(text.trim()) ?? [];
      if (!term || !part) throw new UserError(`That is not a limit. ${LIMIT_FORMS}`);
      return send({
        act: "limits",
        limits: { [term]: { [part]: value } },
        ...aboutOf(intent, deal),
      });
    },
  };
}

/**
 * The dialog for a batch of questions. It asks them in turn, and saves the answers only at the end.
 */
export function answerRequest(
  paint: Paint,
  asked: Extract<DealNeed, { kind: "answer" }>,
  send: SendAct,
  given: [string, string][] = [],
): DialogRequest {
  const { version } = asked;
  // The selected deal's questions come first.
  const isOther = ({ id }: { id: string }) => !asked.questions.some((one) => one.id === id);
  const questions = [...asked.questions, ...asked.batch.filter(isOther)];
  const question = questions[given.length] as (typeof questions)[number];
  const isLast = given.length === questions.length - 1;
  return {
    title: `Question ${given.length + 1} of ${questions.length} from your agent`,
    body: [
      `About ${question.deal ? dealName(question.deal) : label(question.intent)}`,
      ...quotation(paint, question.text),
      ...(question.yesOrNo ? [paint("dim", "Answer yes or no.")] : []),
    ],
    wants: "text",
    verb: isLast ? "send" : "next question",
    submit(text) {
      if (!text.trim()) throw new UserError("The answer is empty.");
      const answers: [string, string][] = [...given, [question.id, text]];
      if (!isLast) return answerRequest(paint, asked, send, answers);
      return send({ act: "answer", answers: Object.fromEntries(answers), version });
    },
  };
}

/** The dialog for the act that moves a deal on, if that act needs only a yes. */
export function nextRequest(paint: Paint, deal: ShownDeal, send: SendAct): DialogRequest | null {
  const { id, version, standing } = deal;
  const { next, says, reason } = standing;
  if (next === null || next === "limits") return null;
  if (next === "approve") return approvalRequest(paint, deal, send);
  return {
    title: `${PLAIN_ACTS[next]}: the deal with ${label(deal.with)}`,
    body: [says, ...quotation(paint, reason ?? "")],
    wants: "yes",
    verb: PLAIN_ACTS[next].toLowerCase(),
    submit: () => send({ act: next, deal: id, version }),
  };
}

function approvalRequest(paint: Paint, deal: ShownDeal, send: SendAct): DialogRequest {
  const hash = deal.termsHash ?? "";
  return {
    title: `Approve the deal with ${label(deal.with)}`,
    body: [
      ...agreementLines(paint, deal),
      paint("dim", `You approve exactly these terms: ${label(hash)}`),
    ],
    wants: "yes",
    verb: "approve",
    submit: () => send({ act: "approve", deal: deal.id, hash, version: deal.version }),
  };
}

export function rejectionRequest(deal: ShownDeal, send: SendAct): DialogRequest {
  return {
    title: `End the deal with ${label(deal.with)}`,
    body: ["They are told that it has ended. To bargain again, there is `proctor deal reopen`."],
    wants: "yes",
    verb: "end it",
    submit: () => send({ act: "reject", deal: deal.id, version: deal.version }),
  };
}
