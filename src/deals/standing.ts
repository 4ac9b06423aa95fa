// Where a deal stands for one principal, and what they can do about it. The command line, `watch`
// and the dashboard all say this, so that they never disagree.
import type { DealView, Inbox } from "@proctor/negotiation";
import { plain } from "../text/printable.ts";

/** The acts that need no more than the deal's id, with the words on their buttons and keys. */
export const PLAIN_ACTS = {
  wake: "Try again",
  continue: "Go on",
  resume: "Resume",
  done: "Mark as done",
};
export type PlainAct = keyof typeof PLAIN_ACTS;

/** What a principal's agent waits for, apart from any one deal. */
export type AgentWaits = Pick<Inbox, "questions" | "failures">;

export interface Standing {
  /** The state in a word or two, for lists. */
  word: string;
  says: string;
  /** Why it is so. This may hold a model's words, so it is shown as a quotation. */
  reason: string | null;
  /** What the principal has to deal with before the deal can move. */
  need: "approval" | "answer" | "failure" | "stuck" | null;
  /** The act that moves the deal on. */
  next: PlainAct | "approve" | "limits" | null;
}

export const failureText = ({ role, intent }: Inbox["failures"][number]) =>
  `The ${role} for ${plain(intent)} could not work, so its deals wait.`;

export const RETRY_ADVICE =
  "Put that right or choose another model, then try again with `proctor deal run`.";

export const isOver = ({ state }: DealView) => state === "done" || state === "declined";

export function standingOf(me: string, deal: DealView, waits: AgentWaits): Standing {
  const { state, reason } = deal;
  const found = deal.next === null ? settled(me, deal) : bargaining(me, deal, waits);
  return { word: state, reason, need: null, next: null, ...found };
}

type Found = Partial<Standing> & Pick<Standing, "says">;

function settled(me: string, deal: DealView): Found {
  const { state, hired, approvedBy, blockedBy } = deal;
  if (state === "declined") return { says: "It has ended." };
  if (state === "done") return { says: "It is done." };
  if (state === "approved")
    return hired
      ? { says: "An agent is hired under it, so it is done once that work has been verified." }
      : { says: "Both of you have approved it.", next: "done" };
  if (approvedBy.includes(me)) return { says: `It waits for ${plain(deal.with)} to approve.` };
  if (blockedBy) return { says: "It waits for your other deals." };
  return {
    word: "to approve",
    says: "It waits for you to approve.",
    need: "approval",
    next: "approve",
  };
}

function bargaining(me: string, deal: DealView, { questions, failures }: AgentWaits): Found {
  const { state, blockedBy, intent, opportunity } = deal;
  const stuck = (says: string, next: Standing["next"]): Found => ({
    word: "stuck",
    says,
    need: "stuck",
    next,
  });
  // A person who paused something has decided, so these deals do not need them.
  if (blockedBy === "fulfilled") return { says: "It waits for your other deals." };
  if (blockedBy === "inactive-intent")
    return { says: "It waits until you resume.", next: "resume" };
  if (blockedBy === "revoked") return { says: "Your agent can do nothing more in it." };
  if (blockedBy === "stopped" && deal.decidedBy === "principal")
    return { says: "You stopped it.", reason: null, next: "continue" };

  if (blockedBy === "refused-turns")
    return stuck("Your agent could not take its turn. Try again, or withdraw.", "wake");
  const isAsked = questions.some(
    (one) =>
      one.intent === intent &&
      (one.opportunity === opportunity || (one.opportunity === null && blockedBy !== undefined)),
  );
  if (isAsked && blockedBy !== "unread-input")
    return { word: "to answer", says: "It waits for your answer.", reason: null, need: "answer" };
  const failure = failures.find(
    (one) =>
      one.intent === intent &&
      (one.role === "reviewer" ? blockedBy !== undefined : !blockedBy && deal.next === me),
  );
  if (failure) return { word: "stuck", says: failureText(failure), reason: null, need: "failure" };

  if (deal.awaitsReview)
    return { says: "It waits for your agent, which works under `proctor deal run`." };
  if (state === "open") return { says: turnText(me, deal) };
  if (blockedBy === "stopped")
    return stuck("Your agent stopped it. Have it go on, or withdraw.", "continue");
  if (blockedBy === "question")
    return stuck("Its question was withdrawn unanswered. Try again, or withdraw.", "wake");
  if (blockedBy === "needs-brief")
    return deal.policy === "mandate"
      ? stuck("Your agent cannot go on as things are. Set a limit, or withdraw.", "limits")
      : stuck("Your agent has not decided how to go on. Try again, or withdraw.", "wake");
  return { says: `It is held up on ${plain(deal.with)}'s side.` };
}

function turnText(me: string, { awaits, next, opener }: DealView): string {
  if (awaits === "confirmation")
    return (
      `${plain(next ?? "")} would accept. Nothing is agreed until the machine of ` +
      `${plain(opener)} confirms that its offer stands.`
    );
  return next === me
    ? "It is your agent's turn, which it takes under `proctor deal run`."
    : `It is ${plain(next ?? "")}'s turn.`;
}
