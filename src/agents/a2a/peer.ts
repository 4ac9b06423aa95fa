// Connection settings for an A2A agent, and the two calls that need no task to be followed.
import { CancelTaskRequest, type Task } from "@a2a-js/sdk";
import {
  cancelTask,
  type Decoded,
  fetchAgentCard,
  type Interceptor,
  type Peer,
  TransportError,
} from "@proctor/a2a-transport";
import { logIgnored } from "../../debug.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { type RemoteAddress, redacted } from "./address.ts";
import { LIMITS } from "./limits.ts";

const CANCEL_TIMEOUT_MS = 3000;
const CARD_TIMEOUT_MS = 10_000;

export function peerAt({ endpoint, token, protocol }: RemoteAddress): Peer {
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

/**
 * Asks the agent to cancel a task, and returns the canceled task, or null if it did not agree.
 * There is one short try, so that a person who is canceling a run does not have to wait.
 */
export function tryToCancel(peer: Peer, id: string): Promise<Decoded<Task> | null> {
  return cancelTask(peer, CancelTaskRequest.fromJSON({ id }), {
    timeoutMs: CANCEL_TIMEOUT_MS,
  }).catch((error) => {
    logIgnored("canceling a remote agent's task", error);
    return null;
  });
}

/** Describes an agent from its agent card, or says why that failed. No task is started. */
export async function identify(
  address: RemoteAddress,
): Promise<{ answered: boolean; text: string }> {
  const url = new URL("/.well-known/agent-card.json", address.endpoint);
  const sanitize = (text: string) => oneLine(printable(redacted(address, text)));
  try {
    const source = {
      url,
      maxResponseBytes: LIMITS.cardBytes,
      interceptors: peerAt(address).interceptors,
    };
    const { name, version, capabilities } = (
      await fetchAgentCard(source, { timeoutMs: CARD_TIMEOUT_MS })
    ).value;
    return {
      answered: true,
      text: `${sanitize(`${name} ${version}`)}, ${capabilities?.streaming ? "streamed" : "polled"}`,
    };
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    return { answered: false, text: sanitize(error.message) };
  }
}
