// A2A 0.3, translated by the SDK's compat code. This file is loaded only when a caller asks for
// 0.3.
import type { SendMessageResponse, Task } from "@a2a-js/sdk";
import { legacyPushNotificationToV1StreamResponse } from "@a2a-js/sdk/compat/v0_3";
import { LegacyJsonRpcTransport } from "@a2a-js/sdk/compat/v0_3/client";
import type { ProtocolCodec, RpcRequest } from "./codec.ts";
import {
  among,
  base64,
  boolean,
  byKind,
  identifier,
  list,
  object,
  requireShape,
  type Shape,
  string,
  strings,
  struct,
} from "./shape.ts";

export { parseLegacyAgentCard } from "@a2a-js/sdk/compat/v0_3/client";
export { LegacyJsonRpcTransport };

const STATES = [
  "submitted",
  "working",
  "completed",
  "failed",
  "canceled",
  "input-required",
  "rejected",
  "auth-required",
];

const object03 = (fields: Parameters<typeof object>[0]) => object(fields, (name) => [name]);
const partWith = (required: Record<string, Shape>) =>
  object03({ required, optional: { metadata: struct } });
const file = object03({
  oneOf: { bytes: base64, uri: string },
  optional: { name: string, mimeType: string },
});
const parts = list(
  byKind({
    text: partWith({ text: string }),
    file: partWith({ file }),
    data: partWith({ data: struct }),
  }),
);

const extras = { metadata: struct, extensions: strings };
const message = object03({
  required: { messageId: identifier, role: among("user", "agent"), parts },
  optional: { ...extras, contextId: string, taskId: string, referenceTaskIds: strings },
});
const artifact = object03({
  required: { artifactId: identifier, parts },
  optional: { ...extras, name: string, description: string },
});
const status = object03({
  required: { state: among(...STATES) },
  optional: { message, timestamp: string },
});
const task = object03({
  required: { id: identifier, contextId: string, status },
  optional: { artifacts: list(artifact), history: list(message), metadata: struct },
});

const ids = { taskId: identifier, contextId: string };
const event = byKind({
  task,
  message,
  "status-update": object03({
    required: { ...ids, status },
    optional: { final: boolean, metadata: struct },
  }),
  "artifact-update": object03({
    required: { ...ids, artifact },
    optional: { append: boolean, lastChunk: boolean, metadata: struct },
  }),
});
const reply = byKind({ task, message });
const onlyTask = byKind({ task });

/**
 * Translates a 0.3 result to 1.0. The SDK exports only its translator for push notifications, whose
 * bodies are the same four kinds as results.
 */
function translateResult(shape: Shape, result: unknown) {
  requireShape(shape, result);
  return legacyPushNotificationToV1StreamResponse(result);
}

/**
 * Translates a request to 0.3 by capturing what the SDK's transport would send. The SDK does not
 * export its request translators.
 */
function captureRequest(
  call: (transport: LegacyJsonRpcTransport) => Promise<unknown>,
): Promise<RpcRequest> {
  return new Promise((resolve, reject) => {
    const fetchImpl: typeof fetch = async (_url, init) => {
      resolve(JSON.parse(String(init?.body)));
      throw new Error("The request was only to be translated.");
    };
    call(new LegacyJsonRpcTransport({ endpoint: "", fetchImpl })).catch(reject);
  });
}

export const v03: ProtocolCodec = {
  encode: {
    send: (request) => captureRequest((sdk) => sdk.sendMessage(request)),
    stream: (request) => captureRequest((sdk) => sdk.sendMessageStream(request).next()),
    subscribe: (request) => captureRequest((sdk) => sdk.resubscribeTask(request).next()),
    get: (request) => captureRequest((sdk) => sdk.getTask(request)),
    cancel: (request) => captureRequest((sdk) => sdk.cancelTask(request)),
  },
  decode: {
    reply: (result) => translateResult(reply, result) as SendMessageResponse,
    event: (result) => translateResult(event, result),
    task: (result) => translateResult(onlyTask, result).payload?.value as Task,
  },
};
