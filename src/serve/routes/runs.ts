import { type Context, Hono } from "hono";
import { etag } from "hono/etag";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import type { RunService, Steering } from "../../actions/run-service.ts";
import type { JournalCache } from "../../queries/journal-cache.ts";
import { jsonBody, smallBody } from "./body.ts";

const [step, text] = [z.string(), z.string()];
const steering: z.ZodType<Steering> = z.discriminatedUnion("act", [
  z.strictObject({ act: z.literal("answer"), step, question: z.string(), text }),
  z.strictObject({ act: z.literal("approve"), key: z.string() }),
  z.strictObject({ act: z.literal("reject"), step, text }),
  z.strictObject({ act: z.literal("tell"), step: step.optional(), text }),
  z.strictObject({ act: z.enum(["retry", "skip"]), step }),
  z.strictObject({ act: z.literal("cancel"), step: step.optional() }),
]);

export function runRoutes(catalog: JournalCache, lookout: RunService): Hono {
  const runOf = (c: Context) => c.req.param("run") ?? "";
  const attemptOf = (c: Context) =>
    [runOf(c), query(c, "step"), Number(query(c, "attempt"))] as const;
  return new Hono()
    .get("/", (c) => c.json(catalog.statuses()))
    .use("/:run/*", async (c, next) =>
      catalog.journal(runOf(c)) ? next() : c.json({ error: "There is no such run." }, 404),
    )
    .get("/:run", (c) => {
      const journal = catalog.journal(runOf(c));
      return c.json(journal && catalog.status(journal));
    })
    .get("/:run/detail", (c) => c.json(lookout.run(runOf(c))))
    .get("/:run/step", (c) => c.json(lookout.step(runOf(c), query(c, "id"))))
    .get("/:run/prompt", (c) => c.json(lookout.log(...attemptOf(c), "prompt.md")))
    .get("/:run/output", etag(), (c) =>
      c.json(lookout.log(...attemptOf(c), "output.log"), 200, {
        ETag: `"${lookout.outputStamp(...attemptOf(c)).replace(" ", "-")}"`,
        "Cache-Control": "private, no-cache",
      }),
    )
    .get("/:run/diff", async (c) => c.json(await lookout.diff(...attemptOf(c))))
    .get("/:run/test-edit", async (c) => c.json(await lookout.testEdit(runOf(c), query(c, "key"))))
    .post("/:run/steer", smallBody, async (c) =>
      c.json({ says: await lookout.steer(runOf(c), await jsonBody(c, steering)) }),
    );
}

function query(c: Context, name: string): string {
  const value = c.req.query(name);
  if (value === undefined) throw new HTTPException(400, { message: `The query needs ${name}.` });
  return value;
}
