// One principal's side as the live views show it: each intent and deal with its words and its
// version, and everything that needs the principal.
import type { DealView, Inbox, IntentView, Principal } from "@proctor/negotiation";
import { type Standing, standingOf } from "./standing.ts";
import { dealVersion, intentVersion, questionsVersion } from "./version.ts";
import { approvalWarnings, limitLines } from "./warnings.ts";

export interface ShownDeal extends DealView {
  standing: Standing;
  warnings: string[];
  limitLines: string[];
  version: string;
}

export interface ShownIntent extends IntentView {
  limitLines: string[];
  version: string;
}

/** `key` changes when the need asks something else. */
export type DealNeed = {
  key: string;
  intent: string;
} /** `questions` are about one deal. They are answered with the rest of their `batch`. */ & (
  | { kind: "answer"; questions: Inbox["questions"]; batch: Inbox["questions"]; version: string }
  | { kind: "failure"; failure: Inbox["failures"][number]; deals: { id: string; with: string }[] }
  /** `said` is the agent's latest unanswered message, which may explain why a deal is stuck. */
  | { kind: "approval" | "stuck"; deal: ShownDeal; said: string | null }
);

export interface PrincipalSide {
  intents: ShownIntent[];
  deals: ShownDeal[];
  inbox: Inbox;
  needs: DealNeed[];
}

export function sideOf(me: Principal): PrincipalSide {
  const inbox = me.inbox();
  const all = me.deals();
  const intents = me.intents().map((intent) => ({
    ...intent,
    limitLines: limitLines(intent.standing?.limits ?? {}),
    version: intentVersion(intent),
  }));
  const deals = intents.flatMap((intent) =>
    all
      .filter((deal) => deal.intent === intent.name)
      .map((deal) => ({
        ...deal,
        standing: standingOf(me.name, deal, inbox),
        warnings: approvalWarnings(deal),
        limitLines: limitLines(deal.limits),
        version: dealVersion(me.name, deal, intent),
      })),
  );
  const needs = [
    ...inbox.failures.map((failure) => failureNeed(failure, deals)),
    ...intents.flatMap((intent) => answerNeeds(intent, inbox)),
    ...deals.flatMap((deal) => dealNeed(deal, inbox) ?? []),
  ];
  return { intents, deals, inbox, needs };
}

/** Whether a need is about this deal, or about the whole of an intent that it still bargains for. */
export function concerns(need: DealNeed, deal: DealView): boolean {
  if (need.kind === "failure") return need.deals.some(({ id }) => id === deal.id);
  if (need.kind !== "answer") return need.deal.id === deal.id;
  const topics = deal.next === null ? [deal.opportunity] : [deal.opportunity, null];
  return (
    need.intent === deal.intent && need.questions.some((one) => topics.includes(one.opportunity))
  );
}

function failureNeed(failure: Inbox["failures"][number], all: ShownDeal[]): DealNeed {
  const { intent, role } = failure;
  const deals = all
    .filter((deal) => deal.intent === intent && deal.standing.need === "failure")
    .map((deal) => ({ id: deal.id, with: deal.with }));
  return { kind: "failure", key: `${intent} ${role}`, intent, failure, deals };
}

/** One need for each deal, or whole intent, that a batch asks about. */
function answerNeeds({ name, policy }: IntentView, inbox: Inbox): DealNeed[] {
  const asked = inbox.questions.filter(({ intent }) => intent === name);
  const batches = groupsOf(asked, ({ batch, id }) => (policy === "mandate" ? batch : id));
  return batches.flatMap((batch) => {
    const version = questionsVersion(batch);
    return groupsOf(batch, ({ opportunity }) => opportunity).map((questions) => {
      const key = questionsVersion(questions);
      return { kind: "answer", key, intent: name, questions, batch, version };
    });
  });
}

function groupsOf<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  return [...new Set(items.map(keyOf))].map((key) => items.filter((item) => keyOf(item) === key));
}

function dealNeed(deal: ShownDeal, { messages }: Inbox): DealNeed | null {
  const { id, intent, opportunity, version, standing } = deal;
  if (standing.need !== "approval" && standing.need !== "stuck") return null;
  const last = messages.findLast(
    (one) => one.intent === intent && [null, opportunity].includes(one.opportunity),
  );
  return { kind: standing.need, key: `${id} ${version}`, intent, deal, said: last?.text ?? null };
}
