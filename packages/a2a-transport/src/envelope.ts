// The JSON-RPC envelope around each result.
import type { ReplyBody } from "./body.ts";
import { TransportError, violation } from "./errors.ts";
import type { HttpExchange } from "./exchange.ts";
import { isObject, parseStrictly } from "./json.ts";

/** Matches the usual start of an envelope: `jsonrpc` and `id` in either order, then `result`. */
const ENVELOPE_PREFIX = /^\{(?:"(?:jsonrpc|id)": ?(?:"2\.0"|\d+), ?){2}"result":/;

/**
 * Extracts the result from the reply `json` to request `id`. If the peer sent an error, it is
 * thrown with the kind `remote_agent`.
 */
export function resultOf(json: string, id: number, exchange: HttpExchange): unknown {
  const envelope = parseStrictly(json);
  if (!isObject(envelope) || envelope.jsonrpc !== "2.0")
    throw violation("sent a reply that is not JSON-RPC 2.0");
  const { result, error } = envelope;
  if (result !== undefined && error !== undefined)
    throw violation("sent both a result and an error");
  if (result === undefined && error === undefined)
    throw violation("sent neither a result nor an error");
  // A peer that could not read the request does not know its id.
  if (envelope.id !== id && !(envelope.id === null && error))
    throw violation("did not answer with the request's id");
  if (error === undefined) return result;
  throw remoteError(error, exchange) ?? violation("sent an error without a code and a message");
}

/**
 * Extracts results from a stream's events. A peer wraps every event in the same envelope, so the
 * envelope is parsed once, and afterwards only compared as text.
 */
export class ResultReader {
  readonly #id: number;
  readonly #exchange: HttpExchange;
  #prefix: string | undefined;

  constructor(id: number, exchange: HttpExchange) {
    this.#id = id;
    this.#exchange = exchange;
  }

  read(json: string): unknown {
    if (this.#prefix && json.indexOf(this.#prefix) === 0 && json.at(-1) === "}") {
      try {
        return parseStrictly(json.slice(this.#prefix.length, -1), 1);
      } catch {
        // More members may follow the result, so fall back to parsing the whole text.
      }
    }
    const result = resultOf(json, this.#id, this.#exchange);
    this.#prefix = ENVELOPE_PREFIX.exec(json)?.[0];
    return result;
  }
}

/** The error for an unusable reply: the JSON-RPC error in it, or else its status or media type. */
export async function errorForReply(
  reply: ReplyBody,
  expected: { id: number; mediaType: string; maxBytes: number },
  exchange: HttpExchange,
): Promise<unknown> {
  try {
    if (reply.isJson) resultOf(await reply.text(expected.maxBytes), expected.id, exchange);
  } catch (error) {
    if (reply.ok || (error instanceof TransportError && error.kind === "remote_agent"))
      return error;
  }
  return reply.unusableError(expected.mediaType);
}

/**
 * The failure in an `event: error` frame, which servers fill with an envelope, a bare error or
 * plain text.
 */
export function frameError(data: string, exchange: HttpExchange): TransportError {
  let error: unknown;
  try {
    const frame = parseStrictly(data);
    error = isObject(frame) ? (frame.error ?? frame) : frame;
  } catch {
    // Plain text is quoted as it is.
  }
  const quoted = () =>
    `The agent answered with an error: ${exchange.quote(data) || "(no message)"}`;
  return remoteError(error, exchange) ?? new TransportError("remote_agent", quoted());
}

function remoteError(error: unknown, exchange: HttpExchange): TransportError | undefined {
  if (!isObject(error) || !Number.isInteger(error.code) || typeof error.message !== "string")
    return undefined;
  const code = Number(error.code);
  const message = `The agent answered with error ${code}: ${exchange.quote(error.message)}`;
  return new TransportError("remote_agent", message, { code });
}
