// What a person can do to their deals, from any front end. Call `act` inside `changeDeals`, so that
// the version is checked under the lock of the write.
import type { About, DealView, IntentView, Limits, Principal } from "@proctor/negotiation";
import { type LimitFields, limitsFromFields } from "../../deals/amendment-flags.ts";
import { type PlainAct, standingOf } from "../../deals/standing.ts";
import { dealVersion, intentVersion, questionsVersion } from "../../deals/version.ts";
import { approvalWarnings, limitLines } from "../../deals/warnings.ts";
import { UserError } from "../../errors.ts";
import { requireVersion } from "../../rules/version.ts";
import { count } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";

/** `version` is that of the deal, intent or questions on the screen. A command names none. */
export type DealAct = { version?: string } & (
  | { act: "approve"; deal: string; hash: string }
  | { act: "reject" | PlainAct; deal: string }
  | { act: "answer"; answers: Record<string, string> }
  | ({ act: "tell"; text: string } & About)
  | ({ act: "limits"; limits: LimitFields } & About)
);

/** Carries out an act, and returns the sentences that say what was done. */
export function act(me: Principal, asked: DealAct): string[] {
  if (asked.act === "answer") return answer(me, asked.answers, asked.version);
  if (asked.act === "tell" || asked.act === "limits") {
    const limits = limitsAt(me, asked, asked.version);
    return asked.act === "tell"
      ? ["Sent to your agent.", ...me.tell(asked.text, asked).notes.map(plain)]
      : setLimits(me, limitsFromFields(asked.limits, limits), asked);
  }
  const deal = dealAt(me, asked.deal, asked.version);
  const { id, intent } = deal;
  const name = `deal ${id} with ${plain(deal.with)}`;
  const saysNow = () => standingOf(me.name, me.deal(id), me.inbox()).says;
  switch (asked.act) {
    case "approve":
      me.approve(id, asked.hash);
      return [`You have approved ${name}. ${saysNow()}`, ...approvalWarnings(me.deal(id))];
    case "reject":
      me.reject(id);
      return [`Your ${name} has ended.`];
    case "done":
      me.done(id);
      return [`Your ${name} is done.`];
    case "continue":
      me.decide(id, "continue");
      return [`Your ${name} goes on. ${saysNow()}`];
    case "wake":
      me.wake(intent);
      return [
        `Your agent tries the stuck deals of ${plain(intent)} again under \`proctor deal run\`.`,
      ];
    case "resume":
      me.resume(intent);
      return [`${plain(intent)} is active again.`];
  }
}

/** What a person is told once they have changed `limits`. */
export function newLimitNotes(me: Principal, limits: Limits): string[] {
  // A new limit does not undo an agreement, so the person is told of those that it rules out.
  const ruledOut = me
    .deals()
    .filter(({ state, outsideLimits }) => state === "agreed" && outsideLimits.length > 0)
    .map(
      (deal) =>
        `Deal ${deal.id} with ${plain(deal.with)} was agreed outside your limit on ` +
        `${deal.outsideLimits.map(plain).join(", ")}. To withdraw, reject it.`,
    );
  return [...limitLines(limits).map((line) => `Now ${line}.`), ...ruledOut];
}

function setLimits(me: Principal, limits: Limits, about: About): string[] {
  if (Object.keys(limits).length === 0) throw new UserError("You have changed no limit.");
  me.amend({ limits }, about);
  return newLimitNotes(me, limits);
}

function answer(me: Principal, answers: Record<string, string>, version?: string): string[] {
  const open = me.inbox().questions.filter(({ id }) => Object.hasOwn(answers, id));
  requireVersion("what your agent asks", version, questionsVersion(open));
  const { notes } = me.answer(answers);
  return [
    `${count(Object.keys(answers).length, "answer")} recorded.`,
    ...notes,
    "Your agent acts on that under `proctor deal run`.",
  ];
}

/** The deal, unless it has changed since `version`. */
function dealAt(me: Principal, id: string, version: string | undefined): DealView {
  const deal = me.deal(id);
  const current = dealVersion(me.name, deal, intentNamed(me, deal.intent));
  requireVersion(`the deal with ${plain(deal.with)}`, version, current);
  return deal;
}

/** The limits of a deal or an intent, unless it has changed since `version`. */
function limitsAt(me: Principal, about: About, version: string | undefined): Limits {
  const deal = about.deal === undefined ? null : dealAt(me, about.deal, version);
  if (deal?.brief) return deal.limits;
  const intent = intentNamed(me, deal?.intent ?? about.intent);
  if (!deal) requireVersion(`the intent ${plain(intent.name)}`, version, intentVersion(intent));
  return intent.standing?.limits ?? {};
}

/** With no name, the principal's only intent that is not closed. */
function intentNamed(me: Principal, name: string | undefined): IntentView {
  const all = me.intents();
  const [intent, another] = all.filter((one) =>
    name === undefined ? one.state !== "closed" : one.name === name,
  );
  if (intent && !another) return intent;
  const names = all.map((one) => plain(one.name)).join(", ");
  throw new UserError(`Name one of ${me.name}'s intents: ${names}.`);
}
