import { CancelTaskRequest } from "@a2a-js/sdk";
import {
  cancelTask,
  fetchAgentCard,
  type Interceptor,
  type Peer,
  TransportError,
} from "@proctor/a2a-transport";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { type Address, redacted } from "./address.ts";
import { LIMITS } from "./limits.ts";

const CANCEL_MS = 1000;
const CARD_MS = 10_000;

export function peerAt({ endpoint, token, protocol }: Address): Peer {
  const interceptors: Interceptor[] = token
    ? [({ headers }) => headers.set("authorization", `Bearer ${token}`)]
    : [];
  const { wireBytes } = LIMITS;
  return {
    endpoint,
    version: protocol,
    maxRequestBytes: wireBytes,
    maxResponseBytes: wireBytes,
    interceptors,
  };
}

/** One try, which cannot hold up a person who is canceling a run. Tells whether the peer took it. */
export function tryToCancel(peer: Peer, id: string): Promise<boolean> {
  return cancelTask(peer, CancelTaskRequest.fromJSON({ id }), { timeoutMs: CANCEL_MS }).then(
    () => true,
    () => false,
  );
}

/** What an agent's card says of it, or why there is none. No task is started. */
export async function identify(address: Address): Promise<{ answered: boolean; text: string }> {
  const url = new URL("/.well-known/agent-card.json", address.endpoint);
  const tidy = (text: string) => oneLine(printable(redacted(address, text)));
  try {
    const source = {
      url,
      maxResponseBytes: LIMITS.cardBytes,
      interceptors: peerAt(address).interceptors,
    };
    const { name, version, capabilities } = (await fetchAgentCard(source, { timeoutMs: CARD_MS }))
      .value;
    return {
      answered: true,
      text: `${tidy(`${name} ${version}`)}, ${capabilities?.streaming ? "streamed" : "polled"}`,
    };
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    return { answered: false, text: tidy(error.message) };
  }
}
