// The routes that need no token: the dashboard's files and the agent card.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { AGENT_CARD_PATH } from "@a2a-js/sdk";
import { type Context, Hono } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";
import { agentCard } from "../a2a/card.ts";

/** The build puts the page beside the command. */
const PAGE = fileURLToPath(new URL("dashboard/", import.meta.url));

export function publicRoutes(origin: string): Hono {
  const card = agentCard(`${origin}/a2a`);
  return new Hono()
    .get("/", etag(), (c) => asset(c, "index.html"))
    .get("/assets/:name", etag(), (c) => asset(c, c.req.param("name")))
    .get(`/${AGENT_CARD_PATH}`, etag(), (c) =>
      c.json(card, 200, { "Cache-Control": "max-age=300" }),
    );
}

function asset(c: Context, name: string) {
  if (!readdirSync(PAGE).includes(name)) return c.notFound();
  const headers = {
    "Content-Type": getMimeType(name) ?? "application/octet-stream",
    "Cache-Control": "no-cache",
  };
  return c.body(readFileSync(PAGE + name), 200, headers);
}
