import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import type * as z from "zod";
import { DataTooLarge, MAX_REQUEST_VALUES, parseJson } from "../../text/data.ts";
import { LIMITS } from "../limits.ts";

export const smallBody = bodyLimit({
  maxSize: LIMITS.dashboardBodyBytes,
  onError(c) {
    // The rest of the body is not read, so the connection cannot be used again.
    c.header("Connection", "close");
    throw new HTTPException(413, {
      message: `The body is over the limit of ${LIMITS.dashboardBodyBytes / 2 ** 20} MB.`,
    });
  },
});

/**
 * Parses a JSON body. Requiring its media type also blocks forms on other sites, which cannot send
 * it.
 */
export async function jsonBody<Schema extends z.ZodType>(
  c: Context,
  schema: Schema,
): Promise<z.output<Schema>> {
  if (!/^application\/json\s*(;|$)/i.test(c.req.header("content-type") ?? ""))
    throw new HTTPException(415, { message: "Send Content-Type: application/json." });
  return parsed(schema, await jsonIn(c));
}

export function parsedQuery<Schema extends z.ZodType>(
  c: Context,
  schema: Schema,
): z.output<Schema> {
  return parsed(schema, c.req.query());
}

function parsed<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [{ path, message } = { path: [], message: "" }] = result.error.issues;
  throw new HTTPException(400, { message: `${path.join(".") || "The body"}: ${message}.` });
}

/** A body that is not JSON becomes undefined, which a schema then refuses. */
async function jsonIn(c: Context): Promise<unknown> {
  try {
    return parseJson(await c.req.text(), MAX_REQUEST_VALUES);
  } catch (error) {
    if (error instanceof DataTooLarge)
      throw new HTTPException(400, { message: `The body ${error.excess}.` });
    return undefined;
  }
}
