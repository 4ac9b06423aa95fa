// The URLs of the server's JSON API, and the function that fetches them.
import { parse } from "./sanitize.ts";
import { keyHeader, session } from "./session.ts";

const part = encodeURIComponent;

export const api = {
  overview: "api/overview",
  run: (run: string, what: string, query?: Record<string, string>) =>
    `api/runs/${part(run)}/${what}${query ? `?${new URLSearchParams(query)}` : ""}`,
  principal: (name: string, ...rest: string[]) =>
    `api/principals/${[name, ...rest].map(part).join("/")}`,
};

/**
 * Fetches `url` and returns the body. Throws a message fit to show the user if the request fails.
 */
export async function request(url: string, init: RequestInit = {}): Promise<string> {
  return (await send(url, init)).text();
}

/** As `request`, but returns the reply with its body unread. */
export async function send(url: string, init: RequestInit = {}): Promise<Response> {
  const headers = { ...keyHeader(), ...init.headers };
  const reply = await fetch(url, { cache: "no-cache", ...init, headers }).catch((cause) => {
    throw new Error("proctor serve does not answer. Is it still running?", { cause });
  });
  if (reply.ok) return reply;
  const body = await reply.text();
  if (reply.status === 401 && session.get() === "in") session.set("out");
  const isJson = reply.headers.get("content-type")?.includes("json");
  throw new Error(
    isJson ? parse<{ error: string }>(body).error : `The server answered ${reply.status}.`,
  );
}
