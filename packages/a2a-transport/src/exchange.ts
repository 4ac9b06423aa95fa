// One HTTP request on a connection of its own. Not on fetch, which drops a stream that is silent for 300 s.
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { ReplyBody } from "./body.ts";
import { invalid, TransportError, violation } from "./errors.ts";
import { quotable, secretsOf } from "./redact.ts";
import type { CallOptions, Interceptor } from "./types.ts";

const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const KEEP_ALIVE_MS = 60_000;

interface Outgoing {
  url: string | URL;
  headers: Record<string, string>;
  interceptors: Interceptor[] | undefined;
  body?: string;
}

/** Whoever makes one must `close` it. */
export class Exchange {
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
  async send({ url: target, headers: own, interceptors = [], body }: Outgoing): Promise<ReplyBody> {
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

  /** The peer's own words, made fit for a message. */
  quote(text: string): string {
    return quotable(text, this.#secrets);
  }

  /** What to throw for `error`. An abort comes first, as it is the cause of whatever else broke. */
  failure(error: unknown, taskId?: string): TransportError {
    const cause: unknown = this.#stop.signal.reason ?? error;
    // What is not typed yet comes from a codec or a decompressor, and may quote the peer.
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
    // Its message stays out of ours: that of `Headers.set` quotes the value.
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
