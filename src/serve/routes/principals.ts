// The owner's view of their own principals' deals. Each reply holds one principal's side alone.

import type { Principal } from "@proctor/negotiation";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { changeDeals, type DealContext } from "../../actions/deal/context.ts";
import { alsoApprovedText } from "../../views/deals/market.ts";
import { jsonBody, smallBody } from "./body.ts";

const deal = z.string();
const acts = z.discriminatedUnion("act", [
  z.strictObject({ act: z.literal("approve"), deal, hash: z.string() }),
  z.strictObject({ act: z.literal("reject"), deal }),
  z.strictObject({ act: z.literal("answer"), answers: z.record(z.string(), z.string()) }),
  z.strictObject({
    act: z.literal("tell"),
    text: z.string(),
    deal: deal.optional(),
    intent: z.string().optional(),
  }),
]);

export function principalRoutes(deals: DealContext): Hono {
  function principalOf(c: Context): Principal {
    const { host } = deals;
    const name = c.req.param("name") ?? "";
    if (host.principals().some((one) => one.name === name && !one.away)) return host.as(name);
    throw new HTTPException(404, { message: "There is no such principal here." });
  }
  return new Hono()
    .get("/:name", (c) =>
      c.json({ intents: principalOf(c).intents(), deals: principalOf(c).deals() }),
    )
    .get("/:name/deals/:id", (c) => c.json(principalOf(c).deal(c.req.param("id"))))
    .post("/:name/act", smallBody, async (c) => {
      const [me, asked] = [principalOf(c), await jsonBody(c, acts)];
      const said: string[] = [];
      const warnings = await changeDeals(
        deals,
        () => perform(me, asked),
        (says) => said.push(says),
      );
      return c.json({ says: [...said, ...warnings].join("\n") });
    });
}

function perform(me: Principal, asked: z.output<typeof acts>): string {
  switch (asked.act) {
    case "approve": {
      me.approve(asked.deal, asked.hash);
      const deal = me.deal(asked.deal);
      const said =
        deal.state === "agreed"
          ? `You approved the terms. ${deal.with} has yet to.`
          : "Both sides have approved the terms.";
      return `${said} ${alsoApprovedText(deal)}`.trimEnd();
    }
    case "reject":
      me.reject(asked.deal);
      return "You rejected the deal.";
    case "answer":
      return [
        "Answered. Your agent goes on when `proctor deal run` is up.",
        ...me.answer(asked.answers).notes,
      ].join(" ");
    case "tell":
      return [
        "Told your agent.",
        ...me.tell(asked.text, asked).notes,
        "To change a limit, use `proctor deal tell --limit`.",
      ].join(" ");
  }
}
