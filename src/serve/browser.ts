// What only a browser needs: a cookie in place of the token, and protection from other pages.
import { createHmac } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { secureHeaders } from "hono/secure-headers";

const API = "/api";
const SESSION_SECONDS = 30 * 24 * 3600;
const [SELF, NONE] = [["'self'"], ["'none'"]];

export const confinePages: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    fontSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
  xFrameOptions: "DENY",
  // That is for the TLS proxy to say.
  strictTransportSecurity: false,
});

/** Browsers send a cookie to every port of its host, so it is not the token, and it cannot submit a plan. */
export class SessionCookie {
  readonly value: string;
  readonly #name: string;
  readonly #secure: boolean;

  constructor(token: string, origin: string) {
    const { port, protocol } = new URL(origin);
    this.value = createHmac("sha256", token).update("session").digest("base64url");
    this.#name = `proctor${port}`;
    this.#secure = protocol === "https:";
  }

  set(c: Context): void {
    const options = {
      path: API,
      httpOnly: true,
      sameSite: "Strict",
      maxAge: SESSION_SECONDS,
    } as const;
    setCookie(c, this.#name, this.value, { ...options, secure: this.#secure });
  }

  sentWith(c: Context): string | undefined {
    return c.req.path.startsWith(`${API}/`) ? getCookie(c, this.#name) : undefined;
  }
}

/** Another port of this machine counts as the same site, so `SameSite` is not enough. */
export function isForeignChange({ req }: Context): boolean {
  if (req.method === "GET" || req.method === "HEAD") return false;
  const origin = req.header("origin");
  // A browser names the origin of every change. A program that names none must show the token itself.
  if (origin === undefined) return req.header("authorization") === undefined;
  return (
    !URL.canParse(origin) ||
    new URL(origin).host !==
      req
        .header("host")
        ?.toLowerCase()
        .replace(/:(80|443)$/, "")
  );
}
