// Who is calling, and whether they may. No other file looks at a credential.
import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { HonoRequest, MiddlewareHandler } from "hono";

interface Caller {
  role: "owner";
}

export interface Env {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}

export class Access {
  readonly #token: Buffer;
  readonly #hosts: Set<string>;

  constructor(token: string, hosts: Set<string>) {
    this.#token = digest(token);
    this.#hosts = hosts;
  }

  /** Lets only callers in `role` through to the routes after it. */
  only(role: Caller["role"]): MiddlewareHandler<Env> {
    return async (c, next) => {
      // A web page can point a name of its own at this machine, but cannot choose the Host that its browser sends.
      if (!this.#hosts.has(c.req.header("host")?.toLowerCase() ?? ""))
        return c.json(
          { error: "This server does not answer to that Host; its owner can name one with --public-url." },
          403,
        );
      const caller = this.#callerOf(c.req);
      if (caller?.role !== role) {
        const error = "Send Authorization: Bearer TOKEN, with the token that `proctor serve` printed.";
        return c.json({ error }, 401, { "WWW-Authenticate": "Bearer" });
      }
      c.set("caller", caller);
      return next();
    };
  }

  #callerOf(request: HonoRequest): Caller | null {
    const token = /^Bearer +(\S+)$/i.exec(request.header("authorization") ?? "")?.[1];
    return token && timingSafeEqual(digest(token), this.#token) ? { role: "owner" } : null;
  }
}

/** Digests are all of one length, so comparing them does not give away the token's. */
function digest(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}
