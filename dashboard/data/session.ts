// Logging in: exchanges the server's token for a cookie and a key. A request needs both.
import { Signal } from "./signal.ts";

/**
 * The login state. A page cannot read its own HttpOnly cookie, so it assumes that it is logged in
 * until the server answers 401.
 */
export const session = new Signal<"in" | "entering" | "out" | "refused" | "unreachable">("in");

const KEY_ITEM = "proctor-key";

/** The header that shows that a request comes from this page, and not from a copy of its cookie. */
export const keyHeader = () => ({ "proctor-key": localStorage.getItem(KEY_ITEM) ?? "" });

export async function logIn(token: string): Promise<void> {
  if (!/^[ -~]+$/.test(token)) return session.set("refused");
  session.set("entering");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  // A network error is shown to the user as the state "unreachable".
  const reply = await fetch("api/session", { method: "POST", headers, body: "{}" }).catch(
    () => null,
  );
  if (reply?.ok) localStorage.setItem(KEY_ITEM, (await reply.json()).key);
  session.set(reply?.ok ? "in" : reply?.status === 401 ? "refused" : "unreachable");
}

/** Extracts the token from a login link. Returns null for any other text. */
export function tokenIn(link: string): string | null {
  const [, query] = /#(token=.*)/.exec(link) ?? [];
  return new URLSearchParams(query?.replaceAll("+", "%2B")).get("token");
}

/** Logs in with the token in the address bar, if there is one, and removes it from the history. */
export function logInByLink(): void {
  const token = tokenIn(location.hash);
  if (token === null) return;
  history.replaceState(null, "", location.pathname);
  void logIn(token);
}
