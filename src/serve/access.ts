// Who is calling, and whether they may. No other file looks at a credential.
import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { Guest } from "@proctor/negotiation";
import type { HonoRequest, MiddlewareHandler } from "hono";
import type { Invitations } from "../deals/network/invitations.ts";

type Caller = { role: "owner" } | { role: "guest"; guest: Guest };

export interface Env {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}

export class Access {
  readonly #token: Buffer;
  readonly #hosts: Set<string>;
  readonly #invitations: Invitations;

  constructor(token: string, hosts: Set<string>, invitations: Invitations) {
    this.#invitations = invitations;
    this.#token = digest(token);
    this.#hosts = hosts;
  }

  /** Lets only callers in one of `roles` through to the routes after it. */
  only(...roles: Caller["role"][]): MiddlewareHandler<Env> {
    return async (c, next) => {
      // A web page can point a name of its own at this machine, but cannot choose the Host that its browser sends.
      if (!this.#hosts.has(c.req.header("host")?.toLowerCase() ?? ""))
        return c.json(
          { error: "This server does not answer to that Host; its owner can name one with --public-url." },
          403,
        );
      const caller = this.#callerOf(c.req);
      if (!caller || !roles.includes(caller.role)) {
        const error = "Send Authorization: Bearer TOKEN, with the token that `proctor serve` printed.";
        return c.json({ error }, 401, { "WWW-Authenticate": "Bearer" });
      }
      c.set("caller", caller);
      return next();
    };
  }

  #callerOf(request: HonoRequest): Caller | null {
    const token = /^Bearer +(\S+)$/i.exec(request.header("authorization") ?? "")?.[1];
    if (!token) return null;
    if (timingSafeEqual(digest(token), this.#token)) return { role: "owner" };
    const guest = this.#invitations.guestWith(token);
    return guest ? { role: "guest", guest } : null;
  }
}

/** Digests are all of one length, so comparing them does not give away the token's. */
function digest(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}
