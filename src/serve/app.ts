import type { Host } from "@proctor/negotiation";
import { Hono } from "hono";
import type { Catalog } from "../control/catalog.ts";
import type { Access, Env } from "./access.ts";
import { a2aRoutes } from "./routes/a2a.ts";
import { publicRoutes } from "./routes/public.ts";
import { runRoutes } from "./routes/runs.ts";
import type { Board } from "./tasks/board.ts";
import type { Desk } from "./tasks/desk.ts";

interface Parts {
  origin: string;
  access: Access;
  catalog: Catalog;
  board: Board;
  desk: Desk;
  host: Host;
  onFault(error: unknown): void;
}

export function createApp({ origin, access, catalog, board, desk, host, onFault }: Parts): Hono<Env> {
  return (
    new Hono<Env>({ strict: false })
      .use((c, next) => {
        c.header("Cache-Control", "no-store");
        c.header("X-Content-Type-Options", "nosniff");
        return next();
      })
      .route("/", publicRoutes(origin))
      .use("/a2a", access.only("owner", "guest"))
      .route("/a2a", a2aRoutes(board, desk, host, onFault))
      // Whatever comes after this line is the owner's, unknown paths too.
      .use(access.only("owner"))
      .route("/api/runs", runRoutes(catalog))
      .notFound((c) => c.json({ error: "There is nothing at this path." }, 404))
      .onError((error, c) => {
        if (!c.env.outgoing.destroyed) onFault(error);
        return c.json({ error: "The request could not be carried out." }, 500);
      })
  );
}
