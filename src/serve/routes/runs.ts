import { type Context, Hono } from "hono";
import { etag } from "hono/etag";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import type { RunService } from "../../actions/run-service.ts";
import type { Steering } from "../../actions/steer.ts";
import type { JournalCache } from "../../queries/journal-cache.ts";
import { jsonBody, smallBody } from "./body.ts";

const [step, text, version] = [z.string(), z.string(), z.string().optional()];
const steering: z.ZodType<Steering> = z.discriminatedUnion("act", [
  z.strictObject({ act: z.literal("answer"), step, question: z.string(), text, version }),
  z.strictObject({ act: z.literal("approve"), key: z.string() }),
  z.strictObject({ act: z.literal("reject"), step, text, version }),
  z.strictObject({
    act: z.literal("tell"),
    step: step.optional(),
    text,
    keep: z.boolean().optional(),
    version,
  }),
  z.strictObject({ act: z.enum(["retry", "skip"]), step, version }),
  z.strictObject({ act: z.literal("cancel"), step: step.optional(), version }),
]);

export function runRoutes(journalCache: JournalCache, runService: RunService): Hono {
  const runOf = (c: Context) => c.req.param("run") ?? "";
  const attemptOf = (c: Context) =>
    [runOf(c), query(c, "step"), Number(query(c, "attempt"))] as const;
  return new Hono()
    .get("/", (c) => c.json(journalCache.statuses()))
    .use("/:run/*", async (c, next) =>
      journalCache.journal(runOf(c)) ? next() : c.json({ error: "There is no such run." }, 404),
    )
    .get("/:run", (c) => {
      const journal = journalCache.journal(runOf(c));
      return c.json(journal && journalCache.status(journal));
    })
    .get("/:run/detail", (c) => c.json(runService.run(runOf(c))))
    .get("/:run/step", (c) => c.json(runService.step(runOf(c), query(c, "id"))))
    .get("/:run/prompt", (c) => c.json(runService.log(...attemptOf(c), "prompt.md")))
    .get("/:run/output", etag(), (c) =>
      c.json(runService.log(...attemptOf(c), "output.log"), 200, {
        ETag: `"${runService.outputStamp(...attemptOf(c)).replace(" ", "-")}"`,
        "Cache-Control": "private, no-cache",
      }),
    )
    .get("/:run/diff", async (c) => c.json(await runService.diff(...attemptOf(c))))
    .get("/:run/test-edit", async (c) =>
      c.json(
        await runService.reviewDiff(runOf(c), query(c, "key"), {
          full: c.req.query("diff") !== "short",
        }),
      ),
    )
    .post("/:run/steer", smallBody, async (c) =>
      c.json(await runService.steer(runOf(c), await jsonBody(c, steering))),
    );
}

function query(c: Context, name: string): string {
  const value = c.req.query(name);
  if (value === undefined) throw new HTTPException(400, { message: `The query needs ${name}.` });
  return value;
}
