// Authenticates each request, and checks the caller's role. No other file reads a credential.
import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { Guest } from "@proctor/negotiation";
import type { Context, MiddlewareHandler } from "hono";
import type { Invitations } from "../deals/network/invitations.ts";
import { isForeignChange, SessionCookie } from "./browser.ts";

type Caller = { role: "owner" } | { role: "guest"; guest: Guest };

export interface ServerEnv {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}

export class Access {
  readonly cookie: SessionCookie;
  readonly #token: Buffer;
  readonly #hosts: Set<string>;
  readonly #invitations: Invitations;

  constructor(token: string, origin: string, hosts: Set<string>, invitations: Invitations) {
    this.cookie = new SessionCookie(token, origin);
    this.#invitations = invitations;
    this.#token = digest(token);
    this.#hosts = hosts;
  }

  /** Lets only callers in one of `roles` through to the routes after it. */
  only(...roles: Caller["role"][]): MiddlewareHandler<ServerEnv> {
    return async (c, next) => {
      // Check the Host header against DNS rebinding, where a web page points its own name at this
      // machine.
      if (!this.#hosts.has(c.req.header("host")?.toLowerCase() ?? ""))
        return c.json(
          {
            error:
              "This server does not answer to that Host; its owner can name one with --public-url.",
          },
          403,
        );
      const caller = this.#callerOf(c);
      if (!caller || !roles.includes(caller.role)) {
        const error =
          "Send Authorization: Bearer TOKEN, with the token that `proctor serve` printed.";
        return c.json({ error }, 401, { "WWW-Authenticate": "Bearer" });
      }
      if (isForeignChange(c))
        return c.json({ error: "A page of another origin cannot change anything here." }, 403);
      c.set("caller", caller);
      return next();
    };
  }

  #callerOf(c: Context): Caller | null {
    const token = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    if (!token) {
      const isLoggedIn = timingSafeEqual(
        digest(this.cookie.sentWith(c) ?? ""),
        digest(this.cookie.value),
      );
      return isLoggedIn ? { role: "owner" } : null;
    }
    if (timingSafeEqual(digest(token), this.#token)) return { role: "owner" };
    const guest = this.#invitations.guestWith(token);
    return guest ? { role: "guest", guest } : null;
  }
}

/** Digests are all of one length, so comparing them does not give away the token's. */
function digest(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}
