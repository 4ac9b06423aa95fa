// The owner's view of their own principals' deals. Each reply holds one principal's side alone.

import type { DialogueEntry, Offers, Principal } from "@proctor/negotiation";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { act } from "../../actions/deal/act.ts";
import { changeDeals, type DealContext } from "../../actions/deal/context.ts";
import { LIMIT_PARTS } from "../../deals/limit-parts.ts";
import { concerns, type PrincipalSide, type ShownDeal, sideOf } from "../../deals/side.ts";
import { jsonBody, smallBody } from "./body.ts";

const deal = z.string();
const version = z.string().optional();
const about = { deal: deal.optional(), intent: z.string().optional(), version };
const acts = z.discriminatedUnion("act", [
  z.strictObject({ act: z.literal("approve"), deal, hash: z.string(), version }),
  z.strictObject({ act: z.enum(["reject", "wake", "continue", "resume", "done"]), deal, version }),
  z.strictObject({ act: z.literal("answer"), answers: z.record(z.string(), z.string()), version }),
  z.strictObject({ act: z.literal("tell"), text: z.string(), ...about }),
  z.strictObject({
    act: z.literal("limits"),
    limits: z.record(z.string(), z.partialRecord(z.enum(LIMIT_PARTS), z.string())),
    ...about,
  }),
]);

export interface PrincipalReply extends Omit<PrincipalSide, "inbox"> {
  offers: Offers[];
}

export interface DealReply extends ShownDeal, Pick<PrincipalSide, "needs"> {
  /** What the principal and their agent have said about this deal. */
  dialogue: DialogueEntry[];
}

export function principalRoutes(deals: DealContext): Hono {
  function principalOf(c: Context): Principal {
    const { host } = deals;
    const name = c.req.param("name") ?? "";
    if (host.principals().some((one) => one.name === name && !one.away)) return host.as(name);
    throw new HTTPException(404, { message: "There is no such principal here." });
  }
  return new Hono()
    .get("/:name", (c) => c.json(principalReply(principalOf(c))))
    .get("/:name/deals/:id", (c) => c.json(dealReply(principalOf(c), c.req.param("id"))))
    .post("/:name/act", smallBody, async (c) => {
      const [me, asked] = [principalOf(c), await jsonBody(c, acts)];
      const said: string[] = [];
      const warnings = await changeDeals(
        deals,
        () => act(me, asked).join(" "),
        (says) => said.push(says),
      );
      return c.json({ says: [...said, ...warnings].join("\n") });
    });
}

function principalReply(me: Principal): PrincipalReply {
  const { intents, deals, needs } = sideOf(me);
  return { intents, deals, needs, offers: intents.map(({ name }) => me.offers(name)) };
}

function dealReply(me: Principal, id: string): DealReply {
  const { intent, opportunity } = me.deal(id);
  const { intents, deals, needs } = sideOf(me);
  const sessions = deals.filter((one) => one.opportunity === opportunity);
  const deal = sessions.find((one) => one.id === id) as ShownDeal;
  const dialogue = intents.find(({ name }) => name === intent)?.dialogue ?? [];
  return {
    ...deal,
    needs: needs.filter((need) => concerns(need, deal)),
    dialogue: dialogue.filter((entry) => sessions.some((one) => one.id === entry.deal?.id)),
  };
}
