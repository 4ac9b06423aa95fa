import { Signal } from "./signal.ts";

/** It is `in` until the server says otherwise, as the page cannot read its own cookie. */
export const session = new Signal<"in" | "entering" | "out" | "refused" | "unreachable">("in");

export async function logIn(token: string): Promise<void> {
  if (!/^[ -~]+$/.test(token)) return session.set("refused");
  session.set("entering");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const reply = await fetch("api/session", { method: "POST", headers, body: "{}" }).catch(
    () => null,
  );
  session.set(reply?.ok ? "in" : reply?.status === 401 ? "refused" : "unreachable");
}

/** The token of a login link, or null for any other text. */
export function tokenIn(link: string): string | null {
  const [, query] = /#(token=.*)/.exec(link) ?? [];
  return new URLSearchParams(query?.replaceAll("+", "%2B")).get("token");
}

export function logInByLink(): void {
  const token = tokenIn(location.hash);
  if (token === null) return;
  history.replaceState(null, "", location.pathname);
  void logIn(token);
}
