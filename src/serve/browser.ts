// What only a browser needs: a login in place of the token, and protection from other pages.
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

/** What a request shows of a login. */
interface LoginParts {
  cookie: string;
  key: string;
}

/**
 * The dashboard's login, in two parts that are derived from the token. Browsers send a cookie to
 * every port of its host, so any local server can learn it. The key stays in the page's storage,
 * which belongs to one port, and the page sends it in a header.
 */
export class Login {
  readonly parts: LoginParts;
  readonly #name: string;
  readonly #secure: boolean;

  constructor(token: string, origin: string) {
    const { port, protocol } = new URL(origin);
    const derive = (use: string) => createHmac("sha256", token).update(use).digest("base64url");
    this.parts = { cookie: derive("session"), key: derive("page key") };
    this.#name = `proctor${port}`;
    this.#secure = protocol === "https:";
  }

  /** Sets the cookie, and returns the body of the reply. */
  grant(c: Context): { key: string } {
    const { cookie, key } = this.parts;
    // Browsers always send Origin with a POST. A program shares its cookie with no other server,
    // so that cookie can hold the key too.
    const value = c.req.header("origin") === undefined ? `${cookie}.${key}` : cookie;
    setCookie(c, this.#name, value, {
      path: API,
      httpOnly: true,
      sameSite: "Strict",
      maxAge: SESSION_SECONDS,
      secure: this.#secure,
    });
    return { key };
  }

  sentWith(c: Context): LoginParts {
    const value = c.req.path.startsWith(`${API}/`) ? getCookie(c, this.#name) : undefined;
    const [cookie = "", key = ""] = value?.split(".") ?? [];
    return { cookie, key: c.req.header("proctor-key") ?? key };
  }
}

/**
 * Whether the cookie is enough without the key: for runs' statuses, which a browser may open as
 * plain JSON, and for the event stream, which holds no data and cannot be sent a header.
 */
export function needsNoKey({ req }: Context): boolean {
  return req.method === "GET" && /^\/api\/(events|runs(\/[^/]+)?)$/.test(req.path);
}

/**
 * Whether a request that changes something comes from another origin. `SameSite` is not enough,
 * because it treats every port of this machine as the same site.
 */
export function isForeignChange({ req }: Context, ownOrigin: string): boolean {
  if (req.method === "GET" || req.method === "HEAD") return false;
  const origin = req.header("origin");
  // Browsers always send Origin with such a request. Without one, the token itself is required.
  if (origin === undefined) return req.header("authorization") === undefined;
  // A proxy may have replaced the Host with the address that it forwards to.
  if (origin === ownOrigin) return false;
  const host = req.header("host")?.toLowerCase();
  return !URL.canParse(origin) || new URL(origin).host !== host?.replace(/:(80|443)$/, "");
}
