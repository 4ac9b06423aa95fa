// Lets the A2A SDK's own client use this package's calls as its transport.
import type { AgentCard, Message, StreamResponse, Task } from "@a2a-js/sdk";
import type { RequestOptions, Transport, TransportFactory } from "@a2a-js/sdk/client";
import { decodeCard } from "./card.ts";
import { cancelTask, getTask, sendMessage, streamMessage, subscribeToTask } from "./client.ts";
import { invalid, TransportError, violation } from "./errors.ts";
import { callOnce } from "./rpc.ts";
import {
  anything,
  identifier,
  integer,
  list,
  object,
  requireShape,
  type Shape,
  string,
  struct,
} from "./shape.ts";
import type { CallOptions, Decoded, Interceptor, Peer } from "./types.ts";
import { task } from "./v1.ts";

const PROTOCOL_NAME = "JSONRPC";

const taskPage = object({
  optional: { tasks: list(task), nextPageToken: string, pageSize: integer, totalSize: integer },
});
const pushTarget = object({
  required: { url: identifier },
  optional: { id: string, taskId: string, token: string, authentication: struct },
});
const pushConfig03 = object({
  required: { taskId: identifier, pushNotificationConfig: pushTarget },
});
const PUSH_SHAPES = {
  "1.0": {
    one: pushTarget,
    many: object({ optional: { configs: list(pushTarget), nextPageToken: string } }),
  },
  "0.3": { one: pushConfig03, many: list(pushConfig03) },
};

/** A peer's settings without the endpoint, which the SDK's client takes from the agent's card. */
type TransportPolicy = Omit<Peer, "endpoint"> & Pick<CallOptions, "timeoutMs">;

export class StrictTransportFactory implements TransportFactory {
  readonly #policy: TransportPolicy;

  constructor(policy: TransportPolicy) {
    this.#policy = policy;
  }

  get protocolName(): string {
    return PROTOCOL_NAME;
  }

  async create(url: string, _card?: AgentCard): Promise<Transport> {
    return strictTransport({ ...this.#policy, endpoint: url });
  }
}

function strictTransport({ timeoutMs, ...peer }: Peer & TransportPolicy): Transport {
  const version = peer.version ?? "1.0";
  const push = PUSH_SHAPES[version];
  const peerFor = (options?: RequestOptions): Peer => {
    const addParameters: Interceptor = ({ headers }) => {
      for (const [name, value] of Object.entries(options?.serviceParameters ?? {}))
        headers.set(name, value);
    };
    return { ...peer, interceptors: [addParameters, ...(peer.interceptors ?? [])] };
  };
  const limits = (options?: RequestOptions): CallOptions => ({
    signal: options?.signal,
    timeoutMs,
  });
  const relayed = <T>(
    options: RequestOptions | undefined,
    shape: Shape,
    call: (sdk: Transport) => Promise<T>,
  ) => relay(peerFor(options), limits(options), (result) => requireShape(shape, result), call);

  return {
    protocolName: PROTOCOL_NAME,
    protocolVersion: version,
    sendMessage: async (params, options) =>
      (await sendMessage(peerFor(options), params, limits(options))).value.payload?.value as
        | Task
        | Message,
    sendMessageStream: (params, options) =>
      values(streamMessage(peerFor(options), params, limits(options))),
    resubscribeTask: (params, options) =>
      values(subscribeToTask(peerFor(options), params, limits(options))),
    getTask: async (params, options) =>
      (await getTask(peerFor(options), params, limits(options))).value,
    cancelTask: async (params, options) =>
      (await cancelTask(peerFor(options), params, limits(options))).value,
    listTasks: (params, options) => relayed(options, taskPage, (sdk) => sdk.listTasks(params)),
    getExtendedAgentCard: (params, options) =>
      relay(peerFor(options), limits(options), decodeCard, (sdk) =>
        sdk.getExtendedAgentCard(params),
      ),
    createTaskPushNotificationConfig: (params, options) =>
      relayed(options, push.one, (sdk) => sdk.createTaskPushNotificationConfig(params)),
    getTaskPushNotificationConfig: (params, options) =>
      relayed(options, push.one, (sdk) => sdk.getTaskPushNotificationConfig(params)),
    listTaskPushNotificationConfig: (params, options) =>
      relayed(options, push.many, (sdk) => sdk.listTaskPushNotificationConfig(params)),
    deleteTaskPushNotificationConfig: (params, options) =>
      relayed(options, anything, (sdk) => sdk.deleteTaskPushNotificationConfig(params)),
  };
}

async function* values(
  events: AsyncIterable<Decoded<StreamResponse>>,
): AsyncGenerator<StreamResponse, void> {
  for await (const event of events) yield event.value;
}

/**
 * Makes one of the less common calls. The SDK's transport encodes the request and decodes the
 * result, while this package sends it and validates the reply.
 */
async function relay<T>(
  peer: Peer,
  options: CallOptions,
  check: (result: unknown) => unknown,
  call: (sdk: Transport) => Promise<T>,
): Promise<T> {
  let sent = false;
  const fetchImpl: typeof fetch = async (_url, init) => {
    sent = true;
    const request = JSON.parse(String(init?.body));
    const { value } = await callOnce(
      peer,
      { taskId: undefined, encode: () => request, decode: (_, result) => result },
      options,
    );
    await check(value);
    return Response.json({ jsonrpc: "2.0", id: request.id, result: value });
  };
  try {
    const sdk =
      peer.version === "0.3"
        ? new (await import("./v03.ts")).LegacyJsonRpcTransport({ endpoint: "", fetchImpl })
        : await new (await import("@a2a-js/sdk/client")).JsonRpcTransportFactory({
            fetchImpl,
          }).create("", {} as AgentCard);
    return await call(sdk);
  } catch (error) {
    if (error instanceof TransportError) throw error;
    throw sent
      ? violation("sent a reply that cannot be decoded")
      : invalid("This version of A2A has no such request.");
  }
}
