// Parses the params of SendMessage. Only protocol errors are thrown here; `TaskService` decides
// whether the request itself is acceptable.
import { type Part, Role, SendMessageRequest } from "@a2a-js/sdk";
import {
  ContentTypeNotSupportedError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
} from "@a2a-js/sdk/errors";
import { decode, isObject } from "../../a2a/json-rpc.ts";
import { LIMITS } from "../limits.ts";
import type { TaskMessage } from "../tasks/requests.ts";

const TEXT_TYPE = /^(text\/[\w.+-]+|application\/(json|(x-)?yaml|octet-stream))?\s*(;|$)/i;

interface SendRequest {
  message: TaskMessage;
  returnImmediately: boolean;
  historyLength: number | undefined;
}

export function readMessage(params: object) {
  const { message, configuration, metadata } = decode(SendMessageRequest, params);
  if (!message) throw new RequestMalformedError("The params must hold a message.");
  const { messageId, taskId, contextId, role, parts } = message;
  if (!messageId) throw new RequestMalformedError("The message needs a messageId.");
  if ([messageId, taskId, contextId].some((id) => id.length > LIMITS.idLength))
    throw new RequestMalformedError(`An id may have at most ${LIMITS.idLength} characters.`);
  if (role !== Role.ROLE_USER)
    throw new RequestMalformedError("The message's role must be ROLE_USER.");
  if (parts.length === 0 || parts.length > LIMITS.parts)
    throw new RequestMalformedError(`The message must have from 1 to ${LIMITS.parts} parts.`);
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  return { message, configuration, metadata };
}

export function readSendRequest(params: object): SendRequest {
  const { message, configuration, metadata } = readMessage(params);
  const { messageId, taskId, contextId, parts } = message;
  const contents = parts.map(contentOf);
  const texts = contents.filter((content) => typeof content === "string");
  const named = [metadata, message.metadata, ...contents].filter(isObject).flatMap(Object.entries);
  // A key that is a URI belongs to an extension, and is not meant for this agent.
  const options = Object.fromEntries(named.filter(([key]) => !URL.canParse(key)));
  return {
    message: { messageId, taskId, contextId, texts, options },
    returnImmediately: configuration?.returnImmediately ?? false,
    historyLength: validHistoryLength(configuration?.historyLength),
  };
}

export function validHistoryLength(length: number | undefined): number | undefined {
  if (length === undefined || (Number.isInteger(length) && length >= 0)) return length;
  throw new RequestMalformedError("The historyLength must be a whole number, 0 or more.");
}

function contentOf({ content, mediaType }: Part): string | object {
  if (!content) throw new RequestMalformedError("Each part must hold text, raw or data.");
  if (content.$case === "url")
    throw new ContentTypeNotSupportedError("Files are not fetched; send the text itself.");
  if (!TEXT_TYPE.test(mediaType))
    throw new ContentTypeNotSupportedError("Send text, Markdown, JSON or YAML.");
  if (content.$case === "text") return content.value;
  if (content.$case === "data") {
    if (isObject(content.value)) return content.value;
    throw new ContentTypeNotSupportedError("A data part must be an object.");
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(content.value);
  } catch {
    throw new ContentTypeNotSupportedError("The file is not UTF-8 text; save it as UTF-8.");
  }
}
