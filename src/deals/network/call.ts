// Sends a guest's request to its host as an A2A message, with one data part each way.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { SendMessageRequest } from "@a2a-js/sdk";
import { type Peer, sendMessage, TransportError } from "@proctor/a2a-transport";
import type { Venue } from "@proctor/negotiation";
import { UserError } from "../../errors.ts";
import { httpUrl, isLoopback } from "../../text/url.ts";
import { GUEST_REQUEST_BYTES } from "./limits.ts";

const TIMEOUT_MS = 15_000;
const RATE_LIMIT_RETRY = { tries: 3, ms: 1000 };

export function callerOf(url: string, token: string): Venue["call"] {
  const peer: Peer = {
    endpoint: `${url}/a2a`,
    maxRequestBytes: GUEST_REQUEST_BYTES,
    maxResponseBytes: 8 * 2 ** 20,
    interceptors: [({ headers }) => headers.set("authorization", `Bearer ${token}`)],
  };
  return async (data, signal) => {
    for (let tries = 1; ; tries++) {
      try {
        return await exchange(peer, data, signal);
      } catch (error) {
        const status = error instanceof TransportError ? error.status : undefined;
        if (status === 401)
          throw new UserError(
            "It does not take this token. Ask its owner for a new invitation, and join again.",
            { cause: error },
          );
        if (status !== 429 || tries === RATE_LIMIT_RETRY.tries) throw error;
        await setTimeout(RATE_LIMIT_RETRY.ms, undefined, { signal });
      }
    }
  };
}

async function exchange(
  peer: Peer,
  data: object,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  const message = {
    messageId: randomUUID(),
    role: "ROLE_USER",
    parts: [{ data, mediaType: "application/json" }],
  };
  const reply = await sendMessage(peer, SendMessageRequest.fromJSON({ message }), {
    signal,
    timeoutMs: TIMEOUT_MS,
  });
  const { payload } = reply.value;
  const content = payload?.$case === "message" ? payload.value.parts[0]?.content : undefined;
  if (content?.$case === "data") return content.value;
  throw new UserError(
    "It did not answer as a host of deals. The token must be one from `proctor deal invite`.",
  );
}

/** Validates a host's address as a person typed it, and returns its origin. */
export function hostOrigin(typed: string): string {
  const url = httpUrl(typed.trim());
  // The error does not repeat the address, which may contain the token.
  if (!url || !["/", "/a2a", "/a2a/"].includes(url.href.replace(url.origin, "")))
    throw new UserError(
      "Give the host's address with nothing after it, such as https://proctor.example.com.",
    );
  if (url.protocol === "http:" && !isLoopback(url.hostname))
    throw new UserError("The token must not travel in the clear; use the host's https address.");
  return url.origin;
}
