// The A2A task methods, as functions.
import type {
  CancelTaskRequest,
  GetTaskRequest,
  SendMessageRequest,
  SendMessageResponse,
  StreamResponse,
  SubscribeToTaskRequest,
  Task,
} from "@a2a-js/sdk";
import type { ProtocolCodec } from "./codec.ts";
import { invalid, violation } from "./errors.ts";
import { callOnce, callStreaming } from "./rpc.ts";
import { TaskTracker } from "./task-tracker.ts";
import type { CallOptions, Decoded, Peer } from "./types.ts";

/** Sends a message, and resolves to the task or the message that answers it. */
export function sendMessage(
  peer: Peer,
  request: SendMessageRequest,
  options?: CallOptions,
): Promise<Decoded<SendMessageResponse>> {
  const taskId = request?.message?.taskId;
  const decode = (codec: ProtocolCodec, result: unknown) => {
    const reply = codec.decode.reply(result);
    new TaskTracker(taskId).accept(reply);
    return reply;
  };
  return callOnce(
    peer,
    { taskId, encode: ({ encode }) => encode.send(requireMessage(request)), decode },
    options,
  );
}

/** Sends a message, and yields events until the task is over or waits for the caller. */
export function streamMessage(
  peer: Peer,
  request: SendMessageRequest,
  options?: CallOptions,
): AsyncIterable<Decoded<StreamResponse>> {
  const taskId = request?.message?.taskId;
  return callStreaming(
    peer,
    { taskId, encode: ({ encode }) => encode.stream(requireMessage(request)) },
    options,
  );
}

/** Yields the events of a task that is under way. */
export function subscribeToTask(
  peer: Peer,
  request: SubscribeToTaskRequest,
  options?: CallOptions,
): AsyncIterable<Decoded<StreamResponse>> {
  return callStreaming(
    peer,
    { taskId: request?.id, encode: ({ encode }) => encode.subscribe(requireTaskId(request)) },
    options,
  );
}

export function getTask(
  peer: Peer,
  request: GetTaskRequest,
  options?: CallOptions,
): Promise<Decoded<Task>> {
  return callOnce(
    peer,
    { ...aboutTask(request?.id), encode: ({ encode }) => encode.get(requireTaskId(request)) },
    options,
  );
}

export function cancelTask(
  peer: Peer,
  request: CancelTaskRequest,
  options?: CallOptions,
): Promise<Decoded<Task>> {
  return callOnce(
    peer,
    { ...aboutTask(request?.id), encode: ({ encode }) => encode.cancel(requireTaskId(request)) },
    options,
  );
}

function aboutTask(taskId: string) {
  const decode = (codec: ProtocolCodec, result: unknown) => {
    const task = codec.decode.task(result);
    if (task.id !== taskId) throw violation("answered about another task");
    return task;
  };
  return { taskId, decode };
}

function requireMessage(request: SendMessageRequest): SendMessageRequest {
  if (!request?.message?.messageId || !request.message.parts?.length) {
    throw invalid("The request needs a message with a messageId and at least one part.");
  }
  // The SDK would silently send a part that is still in JSON form, such as { text }, as empty.
  if (!request.message.parts.every((part) => part.content)) {
    throw invalid("A part has no content; build the request with SendMessageRequest.fromJSON.");
  }
  return request;
}

function requireTaskId<Request extends { id: string }>(request: Request): Request {
  if (typeof request?.id !== "string" || !request.id)
    throw invalid("The request needs a task's id.");
  return request;
}
