// Tells pages that something has changed. They then read what they show, so a lost event only costs time.
import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import type { RunService } from "../../actions/run-service.ts";
import { LIMITS } from "../limits.ts";

export function eventRoutes(runService: RunService): Hono {
  let open = 0;
  return new Hono().get("/", (c) => {
    if (open >= LIMITS.followers)
      return c.json({ error: `${LIMITS.followers} pages are open already; close one.` }, 429);
    open++;
    c.header("X-Accel-Buffering", "no");
    return streamSSE(c, async (stream) => {
      let isWriting = false;
      // Events must not pile up for a reader that has stopped. The one that waits says all that there is to say.
      const change = async () => {
        if (isWriting) return;
        isWriting = true;
        await stream.writeSSE({ event: "change", data: "{}" });
        isWriting = false;
      };
      const stopWatching = runService.watch(change);
      const keepAlive = setInterval(() => stream.write(":\n\n"), LIMITS.keepAliveMs);
      change();
      await new Promise<void>((resolve) => stream.onAbort(resolve));
      stopWatching();
      clearInterval(keepAlive);
      open--;
    });
  });
}
