// A2A's JSON-RPC binding over HTTP.
import { A2AError, ContentTypeNotSupportedError } from "@a2a-js/sdk/errors";
import type { Host } from "@proctor/negotiation";
import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { answer, errorReply, refusal } from "../../a2a/json-rpc.ts";
import { dealMethods } from "../a2a/deals.ts";
import { taskMethods } from "../a2a/methods.ts";
import { StreamedReply } from "../a2a/streamed-reply.ts";
import type { ServerEnv } from "../access.ts";
import { LIMITS } from "../limits.ts";
import type { TaskReader } from "../tasks/reader.ts";
import type { TaskService } from "../tasks/service.ts";

const JSON_TYPE = /^application\/(a2a\+)?json\s*(;|$)/i;

export function a2aRoutes(
  taskReader: TaskReader,
  taskService: TaskService,
  host: Host,
  onFault: (error: unknown) => void,
): Hono<ServerEnv> {
  const followers = new Set<AbortSignal>();
  const rateLimiter = new GuestRateLimiter();
  const bounded: MiddlewareHandler<ServerEnv> = async (c, next) => {
    const caller = c.get("caller");
    if (caller.role === "guest" && !rateLimiter.take(caller.guest.principal))
      return c.json(refusal(`A guest may send ${LIMITS.guestRate} requests a second.`), 429, {
        "Retry-After": "1",
      });
    const maxSize = caller.role === "guest" ? LIMITS.guestBodyBytes : LIMITS.bodyBytes;
    const onError = () =>
      c.json(refusal(`The body is over the limit of ${maxSize / 2 ** 20} MB.`), 413);
    return bodyLimit({ maxSize, onError })(c, next);
  };

  return new Hono<ServerEnv>()
    .post("/", bounded, async (c) => {
      if (!JSON_TYPE.test(c.req.header("content-type") ?? ""))
        return c.json(
          errorReply(
            null,
            new ContentTypeNotSupportedError("Send Content-Type: application/json."),
          ),
        );

      const closed = new AbortController();
      c.env.outgoing.once("close", () => {
        followers.delete(closed.signal);
        closed.abort();
      });
      const admitFollower = () => {
        if (followers.size >= LIMITS.followers)
          throw new A2AError(
            `${LIMITS.followers} callers are already waiting on tasks; use returnImmediately and GetTask, or try again later.`,
          );
        if (c.env.outgoing.destroyed) closed.abort();
        else followers.add(closed.signal);
        return closed.signal;
      };

      const version = c.req.header("a2a-version") ?? c.req.query("A2A-Version");
      const body = new Uint8Array(await c.req.arrayBuffer());
      const caller = c.get("caller");
      const methods =
        caller.role === "guest"
          ? dealMethods(host, caller.guest)
          : taskMethods(taskReader, taskService, admitFollower);
      const reply = await answer(body, version, methods, onFault);
      if (!("result" in reply && reply.result instanceof StreamedReply)) return c.json(reply);
      const headers = { "Content-Type": reply.result.mediaType, "X-Accel-Buffering": "no" };
      return c.body(reply.result.body(reply.id, onFault), 200, headers);
    })
    .all("/", (c) => c.json(refusal("Send A2A JSON-RPC with POST."), 405, { Allow: "POST" }));
}

/** A token bucket for each guest, which limits the rate of that guest's requests. */
class GuestRateLimiter {
  readonly #buckets = new Map<string, { left: number; at: number }>();

  /** Counts one request. Returns false if the guest is over the limit. */
  take(guest: string): boolean {
    const now = performance.now();
    const { left, at } = this.#buckets.get(guest) ?? { left: LIMITS.guestBurst, at: now };
    const refilled = Math.min(LIMITS.guestBurst, left + ((now - at) / 1000) * LIMITS.guestRate);
    this.#buckets.set(guest, { left: refilled >= 1 ? refilled - 1 : refilled, at: now });
    return refilled >= 1;
  }
}
