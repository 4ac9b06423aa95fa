// The routes of the dashboard's review: a run's change, and sending comments, resuming and merging.
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { sendComments } from "../../actions/comments.ts";
import { capsInTheWay, resumeRun } from "../../actions/run/resume.ts";
import { environmentFor } from "../../config/credential-names.ts";
import { withCheckout } from "../../context/command-context.ts";
import { readCheckout } from "../../git/checkout.ts";
import { shortName } from "../../git/placement.ts";
import { changeOf } from "../../queries/change.ts";
import { fileDiff } from "../../queries/file-diff.ts";
import type { JournalCache } from "../../queries/journal-cache.ts";
import type { Journal } from "../../store/journal.ts";
import type { Store } from "../../store/store.ts";
import type { Merges } from "../merges.ts";
import { jsonBody, parsedQuery, smallBody } from "./body.ts";

const [text, version] = [z.string(), z.string()];
const objectId = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);

const blobs = z.object({ before: objectId.optional(), after: objectId.optional() });
const comment = z.object({
  path: text,
  commit: objectId,
  line: z.int().positive().nullable(),
  side: z.enum(["before", "after"]),
  code: text,
  text,
});
const comments = z.strictObject({ version, id: text, summary: text, comments: z.array(comment) });
const resumption = z.strictObject({
  version,
  caps: z.partialRecord(z.enum(["max-cost", "max-tokens", "max-time"]), text).optional(),
});
const mergeOrder = z.strictObject({ version, squash: z.boolean(), tip: objectId, into: text });

export function reviewRoutes(store: Store, journalCache: JournalCache, merges: Merges): Hono {
  function journalOf(c: Context): Journal {
    const journal = journalCache.journal(c.req.param("run") ?? "");
    if (!journal) throw new HTTPException(404, { message: "There is no such run." });
    return journal;
  }
  return new Hono()
    .get("/:run/change", async (c) => {
      const { state } = journalOf(c);
      return c.json(await withCheckout(state.root, (repository) => changeOf(repository, state)));
    })
    .get("/:run/change/file", async (c) => {
      const ids = parsedQuery(c, blobs);
      const { root } = journalOf(c).state;
      return c.json(await withCheckout(root, (repository) => fileDiff(repository, ids)));
    })
    .post("/:run/comments", smallBody, async (c) => {
      const body = await jsonBody(c, comments);
      return c.json(await sendComments(store, journalOf(c), body));
    })
    .get("/:run/resume", (c) => {
      const { state } = journalOf(c);
      const { withheld, missing } = environmentFor(state.options, process.env);
      return c.json({ withheld, missing, caps: capsInTheWay(state) });
    })
    .post("/:run/resume", smallBody, async (c) => {
      const body = await jsonBody(c, resumption);
      return c.json({ says: await resumeRun(store, journalOf(c), body) });
    })
    .get("/:run/merge", (c) => c.json(merges.latest(journalOf(c).state.id)))
    .get("/:run/merge/target", async (c) => {
      const { ref } = await withCheckout(journalOf(c).state.root, readCheckout);
      return c.json({ into: ref && shortName(ref) });
    })
    .post("/:run/merge", smallBody, async (c) => {
      const order = await jsonBody(c, mergeOrder);
      merges.start(journalOf(c).state, order);
      return c.json({ says: `The merge into ${order.into} has begun.` });
    });
}
