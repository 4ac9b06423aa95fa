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
  // Strict-Transport-Security is left to the TLS proxy.
  strictTransportSecurity: false,
});

/**
 * The dashboard's login cookie. Browsers send a cookie to every port of its host, so its value is
 * derived from the token, and it cannot be used to submit a plan.
 */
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

/**
 * Whether a request that changes something comes from another origin. `SameSite` is not enough,
 * because it treats every port of this machine as the same site.
 */
export function isForeignChange({ req }: Context): boolean {
  if (req.method === "GET" || req.method === "HEAD") return false;
  const origin = req.header("origin");
  // Browsers always send Origin with such a request. Without one, the token itself is required.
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
