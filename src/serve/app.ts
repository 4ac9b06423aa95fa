// The server's routes, and who may use each.
import { DealError, type Host } from "@proctor/negotiation";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { overviewOf } from "../actions/overview.ts";
import type { RunService } from "../actions/run-service.ts";
import { UserError } from "../errors.ts";
import type { JournalCache } from "../queries/journal-cache.ts";
import type { Store } from "../store/store.ts";
import type { Access, ServerEnv } from "./access.ts";
import { confinePages } from "./browser.ts";
import { HostFollower } from "./host-follower.ts";
import type { Merges } from "./merges.ts";
import { a2aRoutes } from "./routes/a2a.ts";
import { eventRoutes } from "./routes/events.ts";
import { logRoutes } from "./routes/logs.ts";
import { principalRoutes } from "./routes/principals.ts";
import { publicRoutes } from "./routes/public.ts";
import { reviewRoutes } from "./routes/review.ts";
import { runRoutes } from "./routes/runs.ts";
import type { TaskReader } from "./tasks/reader.ts";
import type { TaskService } from "./tasks/service.ts";

interface AppDeps {
  origin: string;
  access: Access;
  journalCache: JournalCache;
  runService: RunService;
  taskReader: TaskReader;
  taskService: TaskService;
  merges: Merges;
  host: Host;
  store: Store;
  onFault(error: unknown): void;
}

export function createApp(deps: AppDeps): Hono<ServerEnv> {
  const {
    origin,
    access,
    journalCache,
    runService,
    taskReader,
    taskService,
    merges,
    host,
    store,
    onFault,
  } = deps;
  return (
    new Hono<ServerEnv>({ strict: false })
      .use((c, next) => {
        c.header("Cache-Control", "no-store");
        return next();
      })
      .use(confinePages)
      .route("/", publicRoutes(origin))
      .use("/a2a", access.only("owner", "guest"))
      .route("/a2a", a2aRoutes(taskReader, taskService, host, onFault))
      // Every route below this line, and every unknown path, needs the owner's token.
      .use(access.only("owner"))
      .post("/api/session", (c) => c.json(access.login.grant(c)))
      .get("/api/overview", (c) => {
        const runs = Number(c.req.query("runs"));
        return c.json(overviewOf(runService, host, runs > 0 ? runs : undefined));
      })
      .route("/api/events", eventRoutes(runService, new HostFollower({ store, host }, onFault)))
      .route("/api/runs", runRoutes(journalCache, runService))
      .route("/api/runs", logRoutes(runService))
      .route("/api/runs", reviewRoutes(store, journalCache, merges))
      .route("/api/principals", principalRoutes({ store, host }))
      .notFound((c) => c.json({ error: "There is nothing at this path." }, 404))
      .onError((error, c) => {
        if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
        const isForOwner = c.get("caller")?.role === "owner" && c.req.path.startsWith("/api/");
        if (isForOwner && (error instanceof UserError || error instanceof DealError))
          return c.json({ error: error.message }, 409);
        if (!c.env.outgoing.destroyed) onFault(error);
        return c.json({ error: "The request could not be carried out." }, 500);
      })
  );
}
