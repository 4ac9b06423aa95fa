// One JSON-RPC call, answered once or with a stream.
import type { StreamResponse } from "@a2a-js/sdk";
import { type Batches, flatten } from "./batches.ts";
import { hungUp } from "./body.ts";
import type { ProtocolCodec, RpcRequest } from "./codec.ts";
import { errorForReply, frameError, ResultReader, resultOf } from "./envelope.ts";
import { invalid, requireByteLimit, TransportError } from "./errors.ts";
import { HttpExchange } from "./exchange.ts";
import { decoded } from "./json.ts";
import { type SseEvent, SseParser } from "./sse.ts";
import { TaskTracker } from "./task-tracker.ts";
import type { CallOptions, Decoded, Peer } from "./types.ts";
import { v1 } from "./v1.ts";

const JSON_TYPE = "application/json";
const SSE_TYPE = "text/event-stream";
/**
 * How long a peer has to close a stream after its last event, before it is closed from this side.
 */
const LINGER_MS = 1000;

interface Call {
  /** The task that the request names, if any. */
  taskId: string | undefined;
  encode(codec: ProtocolCodec): RpcRequest | Promise<RpcRequest>;
}

interface StreamContext {
  exchange: HttpExchange;
  codec: ProtocolCodec;
  tracker: TaskTracker;
  results: ResultReader;
}

type Events = AsyncGenerator<Decoded<StreamResponse>, void, undefined>;

let lastId = 0;

export async function callOnce<T>(
  peer: Peer,
  call: Call & { decode(codec: ProtocolCodec, result: unknown): T },
  options: CallOptions | undefined,
): Promise<Decoded<T>> {
  const exchange = new HttpExchange(options);
  try {
    const { codec, id, reply } = await post(exchange, peer, call, JSON_TYPE);
    const json = await reply.text(peer.maxResponseBytes);
    return decoded(call.decode(codec, resultOf(json, id, exchange)), json, "result");
  } catch (error) {
    throw exchange.failure(error, call.taskId);
  } finally {
    exchange.close();
  }
}

/** Makes a streaming call. The request and its timeout start when the first event is asked for. */
export function callStreaming(peer: Peer, call: Call, options: CallOptions | undefined): Events {
  let exchange: HttpExchange | undefined;
  const batches = readBatches(peer, call, () => {
    exchange = new HttpExchange(options);
    return exchange;
  });
  return flatten(batches, () => exchange?.cancel());
}

/** Yields one batch of decoded events for each chunk of the reply that arrives. */
async function* readBatches(
  peer: Peer,
  call: Call,
  begin: () => HttpExchange,
): Batches<Decoded<StreamResponse>> {
  const exchange = begin();
  const tracker = new TaskTracker(call.taskId);
  let linger: NodeJS.Timeout | undefined;
  try {
    const { codec, id, reply } = await post(exchange, peer, call, SSE_TYPE);
    const parser = new SseParser(peer.maxResponseBytes);
    const context = { exchange, codec, tracker, results: new ResultReader(id, exchange) };
    for await (const chunk of reply.chunks()) {
      yield decodeAll(parser.feed(chunk), context);
      if (tracker.finished) linger ??= setTimeout(() => exchange.close(), LINGER_MS);
    }
    if (!tracker.finished) exchange.throwIfAborted();
    parser.end();
    if (reply.truncated && !tracker.started) throw hungUp();
    tracker.end();
  } catch (error) {
    throw exchange.failure(error, tracker.taskId);
  } finally {
    clearTimeout(linger);
    exchange.close();
  }
}

function* decodeAll(
  frames: Iterable<SseEvent>,
  { exchange, codec, tracker, results }: StreamContext,
) {
  for (const { type, data } of frames) {
    exchange.throwIfAborted();
    if (type === "error") throw frameError(data, exchange);
    const event = codec.decode.event(results.read(data));
    tracker.accept(event);
    yield decoded(event, data, "result");
  }
}

/** Sends the request, and returns a reply that has a good status and the media type asked for. */
async function post(exchange: HttpExchange, peer: Peer, call: Call, mediaType: string) {
  requireByteLimit("maxRequestBytes", peer?.maxRequestBytes);
  requireByteLimit("maxResponseBytes", peer.maxResponseBytes);
  const { endpoint, interceptors, version = "1.0" } = peer;
  if (version !== "1.0" && version !== "0.3")
    throw invalid("The version of A2A must be 1.0 or 0.3.");
  const codec = version === "1.0" ? v1 : (await import("./v03.ts")).v03;
  const id = ++lastId;
  const body = await serialize(call, codec, id);
  const bytes = Buffer.byteLength(body);
  if (bytes > peer.maxRequestBytes) {
    throw invalid(`The request has ${bytes} bytes, and its bound is ${peer.maxRequestBytes}.`);
  }

  const headers = { "content-type": JSON_TYPE, accept: mediaType, "a2a-version": version };
  const reply = await exchange.send({ url: endpoint, headers, interceptors, body });
  if (reply.ok && (mediaType === JSON_TYPE ? reply.isJson : reply.mediaType === mediaType))
    return { codec, id, reply };
  throw await errorForReply(reply, { id, mediaType, maxBytes: peer.maxResponseBytes }, exchange);
}

async function serialize(call: Call, codec: ProtocolCodec, id: number): Promise<string> {
  try {
    const { method, params } = await call.encode(codec);
    return JSON.stringify({ jsonrpc: "2.0", id, method, params });
  } catch (cause) {
    if (cause instanceof TransportError) throw cause;
    throw new TransportError("invalid_argument", "The request cannot be written as A2A JSON.", {
      cause,
    });
  }
}
