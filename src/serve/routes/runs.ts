import { Hono } from "hono";
import type { Catalog } from "../../control/catalog.ts";

export function runRoutes(catalog: Catalog): Hono {
  return new Hono()
    .get("/", (c) => c.json(catalog.statuses()))
    .get("/:id", (c) => {
      const status = catalog.journal(c.req.param("id"))?.status();
      return status ? c.json(status) : c.json({ error: "There is no such run." }, 404);
    });
}
