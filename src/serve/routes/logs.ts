// The routes that page through, search and download an attempt's output or prompt.
import { createReadStream, existsSync } from "node:fs";
import { Readable } from "node:stream";
import { type Context, Hono } from "hono";
import { etag } from "hono/etag";
import * as z from "zod";
import type { RunService } from "../../actions/run-service.ts";
import { logPage, searchLog } from "../../queries/log.ts";
import { LIMITS } from "../limits.ts";
import { parsedQuery } from "./body.ts";

const FILES = { output: "output.log", prompt: "prompt.md" } as const;

const position = z.coerce.number().int().min(0).optional();
const place = z.object({ from: position, before: position });
const search = z.object({ text: z.string().min(1).max(LIMITS.searchLength) });
const subject = z.object({
  step: z.string(),
  attempt: z.coerce.number(),
  name: z.enum(["output", "prompt"]),
});

export function logRoutes(runService: RunService): Hono {
  function fileOf(c: Context): string {
    const { step, attempt, name } = parsedQuery(c, subject);
    return runService.logFile(c.req.param("run") ?? "", step, attempt, FILES[name]);
  }
  return new Hono()
    .get("/:run/log", etag(), (c) =>
      c.json(logPage(fileOf(c), parsedQuery(c, place)), 200, {
        "Cache-Control": "private, no-cache",
      }),
    )
    .get("/:run/log/matches", (c) => c.json(searchLog(fileOf(c), parsedQuery(c, search).text)))
    .get("/:run/log/file", (c) => {
      const file = fileOf(c);
      if (!existsSync(file)) return c.json({ error: "This log was not kept." }, 404);
      return c.body(Readable.toWeb(createReadStream(file)) as ReadableStream, 200, {
        "Content-Type": "application/octet-stream",
      });
    });
}
