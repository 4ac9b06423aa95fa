// What a guest's token can do over A2A: one request about its own deals in each message.
import { randomUUID } from "node:crypto";
import {
  ContentTypeNotSupportedError,
  RequestMalformedError,
  TaskNotFoundError,
} from "@a2a-js/sdk/errors";
import { DealError, type Guest, type Host } from "@proctor/negotiation";
import type { Methods } from "../../a2a/json-rpc.ts";
import { readMessage } from "./message.ts";

export function dealMethods(host: Host, guest: Guest): Methods {
  return {
    SendMessage(params) {
      const { parts, taskId, contextId } = readMessage(params).message;
      if (taskId) throw new TaskNotFoundError("A deal is not a task; send no taskId.");
      const content = parts.length === 1 ? parts[0]?.content : undefined;
      if (content?.$case !== "data")
        throw new ContentTypeNotSupportedError(
          "This token is for deals; send the request as one data part.",
        );
      try {
        const part = { data: host.receive(guest, content.value), mediaType: "application/json" };
        const ids = { messageId: randomUUID(), contextId: contextId || randomUUID() };
        return { message: { ...ids, role: "ROLE_AGENT", parts: [part] } };
      } catch (error) {
        throw error instanceof DealError ? new RequestMalformedError(error.message) : error;
      }
    },
  };
}
