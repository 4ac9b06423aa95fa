// Parses and answers A2A 1.0 JSON-RPC requests. The run's socket and the HTTP server both use it.

import {
  A2A_ERROR_CODE,
  A2AError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  toJsonRpcError,
  UnsupportedOperationError,
  VersionNotSupportedError,
} from "@a2a-js/sdk/errors";
import { logIgnored } from "../debug.ts";
import { DataTooLarge, MAX_REQUEST_VALUES, parseJson } from "../text/data.ts";

/**
 * What one caller may do, by method name. Each returns its result as JSON, or throws one of the
 * SDK's errors.
 */
export type Methods = Record<string, (params: object) => unknown>;

export type Id = string | number | null;
export type Reply = { jsonrpc: "2.0"; id: Id } & (
  | { result: unknown }
  | { error: { code: number; message: string } }
);

const A2A_METHOD =
  /^(Send(Streaming)?Message|(Get|Cancel|SubscribeTo)Task|ListTasks|GetExtendedAgentCard)$/;
const PUSH_METHOD =
  /^((Create|Get|Delete)TaskPushNotificationConfig|ListTaskPushNotificationConfigs)$/;

/**
 * Answers one JSON-RPC request, and never throws. `version` is its `A2A-Version` header. Unexpected
 * errors go to `onFault`, and the caller gets only a generic message.
 */
export async function answer(
  body: Uint8Array,
  version: string | undefined,
  methods: Methods,
  onFault?: (error: unknown) => void,
): Promise<Reply> {
  let request: unknown;
  try {
    request = parseJson(new TextDecoder("utf-8", { fatal: true }).decode(body), MAX_REQUEST_VALUES);
  } catch (error) {
    if (error instanceof DataTooLarge) return refusal(`The body ${error.excess}.`);
    return failure(null, A2A_ERROR_CODE.PARSE_ERROR, "The body is not JSON in UTF-8.");
  }
  const {
    jsonrpc,
    id: given,
    method,
    params = {},
  } = isObject(request) ? request : ({} as Record<string, unknown>);
  const id = typeof given === "string" || typeof given === "number" ? given : null;
  if (jsonrpc !== "2.0" || id === null || typeof method !== "string")
    return refusal('Send one object, with "jsonrpc": "2.0", an id and a method.', id);

  try {
    if (!/^1\.0(\.\d+)?$/.test(version ?? ""))
      throw new VersionNotSupportedError("Send the header A2A-Version: 1.0.");
    const call = Object.hasOwn(methods, method) ? methods[method] : undefined;
    if (call) {
      if (!isObject(params)) throw new RequestMalformedError("The params must be an object.");
      return { jsonrpc: "2.0", id, result: await call(params) };
    }
    const offer = `This caller can use ${Object.keys(methods).join(", ")}.`;
    if (PUSH_METHOD.test(method)) throw new PushNotificationNotSupportedError();
    if (A2A_METHOD.test(method)) throw new UnsupportedOperationError(offer);
    return failure(id, A2A_ERROR_CODE.METHOD_NOT_FOUND, `There is no such method. ${offer}`);
  } catch (error) {
    if (!(error instanceof A2AError)) onFault?.(error);
    return errorReply(id, error);
  }
}

export function errorReply(id: Id, error: unknown): Reply {
  if (error instanceof A2AError) return { jsonrpc: "2.0", id, error: toJsonRpcError(error) };
  // The SDK would send the exception's own text, which can name the store's files.
  return failure(id, A2A_ERROR_CODE.INTERNAL_ERROR, "The request could not be carried out.");
}

/** The reply to a request that is turned away before any method sees it. */
export function refusal(message: string, id: Id = null): Reply {
  return failure(id, A2A_ERROR_CODE.INVALID_REQUEST, message);
}

/**
 * The SDK's codecs do not validate: they coerce what they can, and throw a TypeError at the rest.
 */
export function decode<T>(codec: { fromJSON(json: object): T }, params: object): T {
  try {
    return codec.fromJSON(params);
  } catch (error) {
    logIgnored("decoding a request's params", error);
    throw new RequestMalformedError("The params do not have the shape that this method takes.");
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function failure(id: Id, code: number, message: string): Reply {
  return { jsonrpc: "2.0", id, error: { code, message } };
}
