// Server-sent events that tell the dashboard to fetch again. They carry no data, so a lost one only
// delays an update.
import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import type { RunService } from "../../actions/run-service.ts";
import type { HostFollower } from "../host-follower.ts";
import { LIMITS } from "../limits.ts";

export function eventRoutes(runService: RunService, hosts: HostFollower): Hono {
  let open = 0;
  return new Hono().get("/", (c) => {
    if (open >= LIMITS.followers)
      return c.json({ error: `${LIMITS.followers} pages are open already; close one.` }, 429);
    open++;
    c.header("X-Accel-Buffering", "no");
    return streamSSE(c, async (stream) => {
      let isWriting = false;
      // Skip this event if one is still being written. They are all alike, and must not pile up.
      const change = async () => {
        if (isWriting) return;
        isWriting = true;
        await stream.writeSSE({ event: "change", data: "{}" });
        isWriting = false;
      };
      // A page cannot see comments, so it is sent an event, and notices when those stop.
      const beat = () => stream.writeSSE({ event: "heartbeat", data: "{}" });
      const stopWatching = runService.watch(change);
      const stopFollowing = hosts.follow();
      const heartbeat = setInterval(beat, LIMITS.heartbeatMs);
      change();
      await new Promise<void>((resolve) => stream.onAbort(resolve));
      stopWatching();
      stopFollowing();
      clearInterval(heartbeat);
      open--;
    });
  });
}
