import type { DealView, Principal } from "@proctor/negotiation";
import { intentText } from "../../views/deals/briefs.ts";
import { noticeLines } from "../../views/deals/notices.ts";
import { offersText } from "../../views/deals/offers.ts";
import { dealText, inboxText, statusText } from "../../views/deals/status.ts";
import { type Paint, paintFor } from "../../views/style.ts";
import { aboutOf, type DealFlags, intentName, principalOf, withSyncedDeals } from "./context.ts";

export function statusCommand(flags: DealFlags): Promise<number> {
  return withSyncedDeals(({ host }) => {
    const isEmpty = host.principals().length === 0;
    const isStranger = flags.as !== undefined && host.as(flags.as).intents().length === 0;
    if (!isEmpty && !isStranger) {
      const me = principalOf(host, flags);
      const deals = me.deals();
      const { questions, messages, failures } = me.inbox();
      return print(flags, { deals, messages, failures }, (paint) =>
        [
          statusText(me.name, deals, { questions, failures }, me.intents(), paint),
          ...noticeLines({ messages, failures }, paint),
        ].join("\n"),
      );
    }
    const who = isEmpty ? "Nobody has a" : `${host.as(flags.as ?? "").name} has no`;
    return print(
      flags,
      { deals: [] },
      () => `No deals. ${who} mandate here; add one with \`proctor deal add FILE\`.`,
    );
  });
}

export function showCommand(id: string | undefined, flags: DealFlags): Promise<number> {
  return withSyncedDeals(({ host }) => {
    const me = principalOf(host, flags);
    if (id !== undefined) {
      const deal = me.deal(aboutOf(me, id, flags).deal ?? id);
      return print(flags, deal, (paint) =>
        dealText(me.name, deal, otherSessions(me, deal), me.inbox(), paint),
      );
    }
    const intents = me
      .intents()
      .filter(({ name }) => flags.intent === undefined || name === intentName(me, flags));
    return print(flags, { intents }, (paint) =>
      intents.map((one) => intentText(one, paint)).join("\n\n"),
    );
  });
}

export function offersCommand(flags: DealFlags): Promise<number> {
  return withSyncedDeals(({ host }) => {
    const me = principalOf(host, flags);
    const names =
      flags.intent === undefined ? me.intents().map(({ name }) => name) : [intentName(me, flags)];
    const intents = names.map((name) => me.offers(name));
    return print(flags, { intents }, (paint) =>
      intents.map((offers) => offersText(me.name, offers, paint)).join("\n\n"),
    );
  });
}

export function inboxCommand(flags: DealFlags): Promise<number> {
  return withSyncedDeals(({ host }) => {
    const me = principalOf(host, flags);
    const inbox = me.inbox();
    return print(flags, inbox, (paint) => inboxText(me.name, inbox, paint));
  });
}

function otherSessions(me: Principal, deal: DealView): DealView[] {
  return me
    .deals()
    .filter(({ id, opportunity }) => opportunity === deal.opportunity && id !== deal.id);
}

function print({ json }: DealFlags, data: object, text: (paint: Paint) => string): number {
  console.log(json ? JSON.stringify(data) : text(paintFor(process.stdout)));
  return 0;
}
