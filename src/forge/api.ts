// Calls a forge's API: waits out rate limits, repeats reads during an outage, follows pages, and
// turns every failure into a `ForgeError`. A `Transport` does the sending.

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Interrupted } from "../errors.ts";
import { oneLine } from "../text/clip.ts";
import { parseJson } from "../text/data.ts";
import { printable } from "../text/printable.ts";
import type { Secrets } from "../text/secrets.ts";
import { ForgeError, type ForgeFailure } from "./errors.ts";

export const MAX_REPLY_BYTES = 64 * 2 ** 20;
const MAX_PAGES = 100;
const MAX_TRIES = 4;
/** A rate limit that lasts longer than this is left to the caller. */
const MAX_WAIT_MS = 5 * 60_000;
/** The wait that GitHub asks for when a rate limit does not say how long it lasts. */
const RATE_LIMIT_WAIT_MS = 60_000;
const OUTAGE_WAIT_MS = 500;

export interface ApiRequest {
  method: "GET" | "POST" | "PATCH";
  /** The path below the API's root, with any query. */
  path: string;
  body?: object;
  /** A write is never repeated unless the forge has said that it refused it. */
  isWrite: boolean;
  /** The reply is plain text of any length, of which only the end is wanted. */
  isLog?: boolean;
}

export interface Reply {
  /** 0 if no whole answer came. `text` then says why. */
  status: number;
  headers: Headers;
  text: string;
}

export interface Transport {
  /** The server, for messages. */
  host: string;
  /** What to do when the server does not accept the token. */
  loginAdvice: string;
  send(request: ApiRequest): Promise<Reply>;
}

export interface ApiOptions {
  secrets: Secrets;
  signal: AbortSignal;
  /** Told before each wait, so that a person knows why nothing is happening. */
  onWait?: ((text: string) => void) | undefined;
}

/** A time as forges write it, read as milliseconds since 1970. */
export const timestamp = z.iso.datetime({ offset: true }).transform(Date.parse);
/** A text that a forge leaves out, or gives as null, when it is empty. */
export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export class Api {
  readonly #transport: Transport;
  readonly #options: ApiOptions;

  constructor(transport: Transport, options: ApiOptions) {
    this.#transport = transport;
    this.#options = options;
  }

  get<Answer>(schema: z.ZodType<Answer>, path: string): Promise<Answer> {
    return this.json(schema, { method: "GET", path, isWrite: false });
  }

  async write(method: "POST" | "PATCH", path: string, body: object): Promise<void> {
    await this.send({ method, path, body, isWrite: true });
  }

  async log(path: string): Promise<string> {
    const { text } = await this.send({ method: "GET", path, isWrite: false, isLog: true });
    return this.#options.secrets.mask(text);
  }

  async json<Answer>(schema: z.ZodType<Answer>, request: ApiRequest): Promise<Answer> {
    return this.parse(schema, request, await this.send(request));
  }

  parse<Answer>(schema: z.ZodType<Answer>, request: ApiRequest, { text }: Reply): Answer {
    const parsed = schema.safeParse(jsonOf(text));
    if (parsed.success) return parsed.data;
    throw this.#error(
      request.isWrite ? "uncertain" : "unreadable",
      `gave an answer to ${describe(request)} that proctor cannot read: ${this.#excerpt(text)}`,
    );
  }

  /**
   * Collects a list. `read` is given null for the first page, and after that the `next` of the page
   * before. A list that is too long is refused, because a part of it would pass for the whole.
   */
  async pages<Item, Cursor>(
    read: (cursor: Cursor | null) => Promise<{ items: Item[]; next: Cursor | null }>,
  ): Promise<Item[]> {
    const all: Item[] = [];
    let cursor: Cursor | null = null;
    for (let count = 0; count < MAX_PAGES; count++) {
      const { items, next } = await read(cursor);
      for (const item of items) all.push(item);
      if (next === null) return all;
      cursor = next;
    }
    throw this.#error("unreadable", `has more than ${MAX_PAGES} pages in one list.`);
  }

  /** Resolves to a successful reply. */
  async send(request: ApiRequest): Promise<Reply> {
    const { signal, onWait } = this.#options;
    for (let tries = 1; ; tries++) {
      const reply = await this.#transport.send(request);
      if (reply.status >= 200 && reply.status < 300) return reply;
      if (signal.aborted) throw new Interrupted();
      const backoff = 2 ** (tries - 1);
      const error = this.#failure(request, reply, backoff);
      const waitMs = error.retryAt ? error.retryAt - Date.now() : OUTAGE_WAIT_MS * backoff;
      const mayRepeat = error.kind === "rate-limited" || error.kind === "unavailable";
      if (!mayRepeat || tries === MAX_TRIES || waitMs > MAX_WAIT_MS) throw error;
      if (error.retryAt) onWait?.(`${error.message} Waiting.`);
      await sleep(Math.max(waitMs, 0), null, { signal }).catch(() => {
        throw new Interrupted();
      });
    }
  }

  #failure(request: ApiRequest, reply: Reply, backoff: number): ForgeError {
    const { status } = reply;
    const said = this.#excerpt(reasonIn(reply.text));
    const answer = status ? `HTTP ${status}${said && `: ${said}`}` : said;
    const what = `${describe(request)} (${answer})`;
    const waitMs = requestedWaitMs(reply);
    const retryAt = waitMs === null ? undefined : Date.now() + waitMs;
    if (isRateLimit(reply)) {
      const end = retryAt ?? Date.now() + RATE_LIMIT_WAIT_MS * backoff;
      const until = new Date(end).toISOString();
      return this.#error("rate-limited", `has a rate limit in force until ${until}.`, end);
    }
    if (status === 401)
      return this.#error(
        "unauthorized",
        `did not accept the token, which may have expired (${answer}). ${this.#transport.loginAdvice}`,
      );
    if (status === 403) return this.#error("forbidden", `does not let this token ${what}.`);
    if (status === 404 || status === 410)
      return this.#error("not-found", `has nothing that this token may see at ${what}.`);
    if (status !== 0 && status !== 408 && status < 500)
      return this.#error("refused", `refused ${what}.`);
    return request.isWrite
      ? this.#error("uncertain", `did not confirm ${what}, so it may or may not have been done.`)
      : this.#error("unavailable", `could not answer ${what}.`, retryAt);
  }

  #error(kind: ForgeFailure, text: string, retryAt?: number): ForgeError {
    return new ForgeError(kind, `${this.#transport.host} ${text}`, retryAt);
  }

  /** A server or a proxy may quote the request's headers in its answer. */
  #excerpt(text: string): string {
    return oneLine(printable(this.#options.secrets.mask(text)), 300);
  }
}

const describe = ({ method, path }: ApiRequest) => `${method} ${path.replace(/\?.*/, "")}`;

/** GitHub marks some of its secondary rate limits by nothing but their message. */
function isRateLimit({ status, headers, text }: Reply): boolean {
  if (status !== 403) return status === 429;
  return (
    headers.has("retry-after") ||
    headers.get("x-ratelimit-remaining") === "0" ||
    /secondary rate limit/i.test(text)
  );
}

/** How long the server asks to be left alone. Times are read by its clock, not this machine's. */
function requestedWaitMs({ headers }: Reply): number | null {
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const after = headers.get("retry-after") ?? "";
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  const waitMs = [
    /^\d{1,9}$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now,
    isSpent ? Number(headers.get("x-ratelimit-reset")?.match(/^\d{1,10}$/)?.[0]) * 1000 - now : NaN,
  ].find(Number.isFinite);
  return waitMs === undefined ? null : Math.max(waitMs, 1000);
}

const explained = z.object({ message: z.string() });
const failureSchema = z.object({
  message: z.string().optional(),
  errors: z.array(z.unknown()).nullish(),
});

/** The words of a failure's JSON, or the whole text if it is not in the usual form. */
function reasonIn(text: string): string {
  const { message, errors } = failureSchema.safeParse(jsonOf(text)).data ?? {};
  const details = (errors ?? []).map(
    (each) => explained.safeParse(each).data?.message ?? JSON.stringify(each),
  );
  return [message, ...details].filter(Boolean).join(": ") || text;
}

/** Undefined if the text is not JSON. */
export function jsonOf(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
