// What anyone may read. Nothing here knows the token or the repositories.
import { AGENT_CARD_PATH } from "@a2a-js/sdk";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { agentCard } from "../a2a/card.ts";

export function publicRoutes(origin: string): Hono {
  const page = `This is proctor. It runs plans with coding agents, and verifies every step itself.

Its A2A agent card is at ${origin}/${AGENT_CARD_PATH}
Everything else needs the token that \`proctor serve\` printed.
`;
  const card = agentCard(`${origin}/a2a`);
  return new Hono()
    .get("/", (c) => c.text(page))
    .get(`/${AGENT_CARD_PATH}`, etag(), (c) => c.json(card, 200, { "Cache-Control": "max-age=300" }));
}
