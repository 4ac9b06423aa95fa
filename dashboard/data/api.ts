import { parse } from "./sanitize.ts";
import { session } from "./session.ts";

const part = encodeURIComponent;

export const api = {
  overview: "api/overview",
  run: (run: string, what: string, query?: Record<string, string>) =>
    `api/runs/${part(run)}/${what}${query ? `?${new URLSearchParams(query)}` : ""}`,
  principal: (name: string, ...rest: string[]) =>
    `api/principals/${[name, ...rest].map(part).join("/")}`,
};

/** The body of a good reply. Any other is thrown, in words for a person. */
export async function request(url: string, init: RequestInit = {}): Promise<string> {
  const reply = await fetch(url, { cache: "no-cache", ...init }).catch(() => {
    throw new Error("proctor serve does not answer. Is it still running?");
  });
  const body = await reply.text();
  if (reply.ok) return body;
  if (reply.status === 401 && session.get() === "in") session.set("out");
  const isJson = reply.headers.get("content-type")?.includes("json");
  throw new Error(
    isJson ? parse<{ error: string }>(body).error : `The server answered ${reply.status}.`,
  );
}
