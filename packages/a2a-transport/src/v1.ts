// A2A 1.0: validators for its results, and the encoding of its requests.
import {
  CancelTaskRequest,
  GetTaskRequest,
  SendMessageRequest,
  SendMessageResponse,
  StreamResponse,
  SubscribeToTaskRequest,
  Task,
} from "@a2a-js/sdk";
import type { ProtocolCodec } from "./codec.ts";
import { isObject } from "./json.ts";
import {
  among,
  anything,
  base64,
  boolean,
  identifier,
  list,
  object,
  requireShape,
  type Shape,
  string,
  strings,
  struct,
} from "./shape.ts";

/** ProtoJSON gives an enum by name or by number. Number 0 means unspecified, which is refused. */
const protoEnum = (prefix: string, names: string[]) =>
  among(...names.flatMap((name, at) => [prefix + name, at + 1]));

const STATES = [
  "SUBMITTED",
  "WORKING",
  "COMPLETED",
  "FAILED",
  "CANCELED",
  "INPUT_REQUIRED",
  "REJECTED",
  "AUTH_REQUIRED",
];

const partDetails = { metadata: struct, filename: string, mediaType: string };
const contentPart = object({
  oneOf: { text: string, raw: base64, url: string, data: anything },
  optional: partDetails,
});
// A data part may hold any JSON value, so `data: null` is content and not an absent field.
const part: Shape = (value) => {
  const problem = contentPart(value);
  return problem && isObject(value) && value.data === null
    ? contentPart({ ...value, data: {} })
    : problem;
};

const content = { parts: list(part), metadata: struct, extensions: strings };
const message = object({
  required: { messageId: identifier, role: protoEnum("ROLE_", ["USER", "AGENT"]) },
  optional: { ...content, contextId: string, taskId: string, referenceTaskIds: strings },
});
const artifact = object({
  required: { artifactId: identifier },
  optional: { ...content, name: string, description: string },
});
const status = object({
  required: { state: protoEnum("TASK_STATE_", STATES) },
  optional: { message, timestamp: string },
});

const context = { contextId: string, metadata: struct };
export const task = object({
  required: { id: identifier, status },
  optional: { ...context, artifacts: list(artifact), history: list(message) },
});
const statusUpdate = object({ required: { taskId: identifier, status }, optional: context });
const artifactUpdate = object({
  required: { taskId: identifier, artifact },
  optional: { ...context, append: boolean, lastChunk: boolean },
});
const event = object({ oneOf: { task, message, statusUpdate, artifactUpdate } });
const reply = object({ oneOf: { task, message } });

function checked<T>(codec: { fromJSON(json: unknown): T }, ...shapes: Shape[]) {
  return (result: unknown) => {
    for (const shape of shapes) requireShape(shape, result);
    return codec.fromJSON(result);
  };
}

export const v1: ProtocolCodec = {
  encode: {
    send: (request) => ({ method: "SendMessage", params: SendMessageRequest.toJSON(request) }),
    stream: (request) => ({
      method: "SendStreamingMessage",
      params: SendMessageRequest.toJSON(request),
    }),
    subscribe: (request) => ({
      method: "SubscribeToTask",
      params: SubscribeToTaskRequest.toJSON(request),
    }),
    get: (request) => ({ method: "GetTask", params: GetTaskRequest.toJSON(request) }),
    cancel: (request) => ({ method: "CancelTask", params: CancelTaskRequest.toJSON(request) }),
  },
  decode: {
    // A reply must also be a valid event. That refuses one which holds both a task and an update.
    reply: checked(SendMessageResponse, reply, event),
    event: checked(StreamResponse, event),
    task: checked(Task, task),
  },
};
