// One HTTP request on its own connection. This uses node:http because fetch drops a stream that is
// silent for 300 s.
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { ReplyBody } from "./body.ts";
import { invalid, TransportError, violation } from "./errors.ts";
import type { CallOptions, Interceptor } from "./types.ts";

const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const KEEP_ALIVE_MS = 60_000;

interface OutgoingRequest {
  url: string | URL;
  headers: Record<string, string>;
  interceptors: Interceptor[] | undefined;
  body?: string;
}

/** One HTTP request and its reply, with a deadline and cancellation. The caller must `close` it. */
export class HttpExchange {
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal | undefined;
  readonly cancel = () => this.#abort(new TransportError("canceled", "The call was canceled."));
  #deadline: NodeJS.Timeout | undefined;
  #request: ClientRequest | undefined;
  #status: number | undefined;
  #secrets: string[] = [];

  constructor({ signal, timeoutMs }: CallOptions = {}) {
    if (signal !== undefined && !(signal instanceof AbortSignal))
      throw invalid("signal must be an AbortSignal.");
    if (timeoutMs !== undefined) {
      if (!(timeoutMs > 0 && timeoutMs <= MAX_TIMEOUT_MS))
        throw invalid("The timeout must be from 1 ms to 24 days.");
      const late = () =>
        new TransportError("deadline_exceeded", `The peer did not finish within ${timeoutMs} ms.`);
      this.#deadline = setTimeout(() => this.#abort(late()), timeoutMs);
    }
    this.#signal = signal;
    if (signal?.aborted) this.cancel();
    else signal?.addEventListener("abort", this.cancel);
  }

  /** Resolves once the reply's headers have come. */
  async send({
    url: target,
    headers: own,
    interceptors = [],
    body,
  }: OutgoingRequest): Promise<ReplyBody> {
    const url = httpUrl(target);
    const method = body === undefined ? "GET" : "POST";
    const defaults = new Headers({ ...own, "accept-encoding": "gzip, deflate, br" });
    const headers = new Headers(defaults);
    await this.#unlessAborted(() => intercept(interceptors, { url: url.href, method, headers }));
    const added = [...headers]
      .filter(([name, value]) => defaults.get(name) !== value)
      .map(([, value]) => value);
    this.#secrets = secretsOf(url, added);

    const response = await this.#unlessAborted(() => this.#open(url, method, headers, body));
    const reply = new ReplyBody(response);
    this.#status = reply.status;
    if (reply.status >= 300 && reply.status < 400) {
      throw violation(`answered with a redirect (HTTP ${reply.status}); name the final URL`);
    }
    return reply;
  }

  throwIfAborted(): void {
    this.#stop.signal.throwIfAborted();
  }

  /** Makes the peer's text safe to put in an error message: one line, with no credentials. */
  quote(text: string): string {
    return quotable(text, this.#secrets);
  }

  /**
   * Converts `error` to the error to throw. An abort takes priority, as it caused any other error.
   */
  failure(error: unknown, taskId?: string): TransportError {
    const cause: unknown = this.#stop.signal.reason ?? error;
    // Any other error comes from a codec or a decompressor. It may quote the peer, so it is
    // dropped.
    const failure =
      cause instanceof TransportError ? cause : violation("sent a reply that cannot be decoded");
    failure.status ??= this.#status;
    failure.taskId ??= taskId || undefined;
    return failure;
  }

  close(): void {
    clearTimeout(this.#deadline);
    this.#signal?.removeEventListener("abort", this.cancel);
    this.#request?.destroy();
  }

  #abort(reason: TransportError): void {
    this.#stop.abort(reason);
    this.close();
  }

  #unlessAborted<T>(work: () => Promise<T>): Promise<T> {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      work().then(resolve, reject);
    });
  }

  #open(
    url: URL,
    method: string,
    headers: Headers,
    body: string | undefined,
  ): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const { request } = url.protocol === "https:" ? https : http;
      try {
        this.#request = request(
          url,
          { method, headers: Object.fromEntries(headers), agent: false },
          resolve,
        );
      } catch {
        // No cause is kept, because Node's error may quote the header.
        throw invalid("An interceptor set a header that HTTP cannot carry.");
      }
      this.#request
        .on("socket", (socket) => socket.setKeepAlive(true, KEEP_ALIVE_MS))
        .on("error", (error: NodeJS.ErrnoException) => reject(connectionFailure(url, error.code)))
        .on("close", () => reject(connectionFailure(url)))
        .end(body);
    });
  }
}

function httpUrl(target: string | URL): URL {
  const url = URL.canParse(String(target)) ? new URL(target) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw invalid("The peer's address must be a URL that starts with http:// or https://.");
  }
  if (url.username || url.password)
    throw invalid("The peer's URL must hold no credentials; send them in a header.");
  return url;
}

async function intercept(
  interceptors: Interceptor[],
  request: Parameters<Interceptor>[0],
): Promise<void> {
  try {
    for (const interceptor of interceptors) await interceptor({ ...request });
  } catch (cause) {
    // The cause's message is not copied into ours, because `Headers.set` quotes the header's value.
    throw new TransportError("invalid_argument", "An interceptor failed, so nothing was sent.", {
      cause,
    });
  }
}

function connectionFailure(url: URL, code = "ECONNRESET"): TransportError {
  if (code.startsWith("HPE_")) return violation(`did not answer in valid HTTP (${code})`);
  const what =
    code === "ECONNRESET" || code === "EPIPE"
      ? "hung up before it replied"
      : "could not be reached";
  return new TransportError("unavailable", `The peer at ${url.origin} ${what} (${code}).`);
}

const MAX_QUOTED = 300;
/** Shorter values are not masked: the 1 in `?v=1`, say, would blank out ordinary text. */
const MIN_SECRET = 4;

/**
 * The strings in a request that may be credentials: each query and header value, and its parts,
 * such as the token in `Bearer TOKEN`.
 */
function secretsOf(url: URL, headerValues: string[]): string[] {
  const encoded = url.search.split("&").map((pair) => pair.slice(pair.indexOf("=") + 1));
  return [...headerValues, ...url.searchParams.values(), ...encoded]
    .flatMap((value) => [value, ...value.replace(/^(Bearer|Basic) /i, "").split(/[\s;,="]+/)])
    .filter((secret) => secret.length >= MIN_SECRET)
    .sort((a, b) => b.length - a.length);
}

/** A peer's text as one short line, with control characters and `secrets` removed. */
function quotable(text: string, secrets: string[]): string {
  const hidden = secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  const line = hidden.slice(0, MAX_QUOTED).replace(/[\p{C}\s]+/gu, " ");
  return line.trim() + (hidden.length > MAX_QUOTED ? "…" : "");
}
