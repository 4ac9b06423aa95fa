// Authenticates each request, and checks the caller's role. No other file reads a credential.
import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { Guest } from "@proctor/negotiation";
import type { Context, MiddlewareHandler } from "hono";
import type { Invitations } from "../deals/network/invitations.ts";
import { isForeignChange, Login, needsNoKey } from "./browser.ts";

type Caller = { role: "owner" } | { role: "guest"; guest: Guest };

export interface ServerEnv {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}

export class Access {
  readonly login: Login;
  readonly #token: string;
  readonly #origin: string;
  readonly #hosts: Set<string>;
  readonly #invitations: Invitations;

  constructor(token: string, origin: string, hosts: Set<string>, invitations: Invitations) {
    this.login = new Login(token, origin);
    this.#invitations = invitations;
    this.#token = token;
    this.#origin = origin;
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
      if (isForeignChange(c, this.#origin))
        return c.json({ error: "A page of another origin cannot change anything here." }, 403);
      c.set("caller", caller);
      return next();
    };
  }

  #callerOf(c: Context): Caller | null {
    const token = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    if (!token) return this.#isLoggedIn(c) ? { role: "owner" } : null;
    if (isSameSecret(token, this.#token)) return { role: "owner" };
    const guest = this.#invitations.guestWith(token);
    return guest ? { role: "guest", guest } : null;
  }

  #isLoggedIn(c: Context): boolean {
    const [sent, own] = [this.login.sentWith(c), this.login.parts];
    return (
      isSameSecret(sent.cookie, own.cookie) && (needsNoKey(c) || isSameSecret(sent.key, own.key))
    );
  }
}

/** Digests are all of one length, so comparing them does not give away the secret's. */
function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}
