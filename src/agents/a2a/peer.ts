// Connection settings for an A2A agent, and the call that cancels its task.
import { CancelTaskRequest, type Task } from "@a2a-js/sdk";
import { cancelTask, type Decoded, type Interceptor, type Peer } from "@proctor/a2a-transport";
import { logIgnored } from "../../debug.ts";
import type { RemoteAddress } from "./address.ts";
import { LIMITS } from "./limits.ts";

const CANCEL_TIMEOUT_MS = 3000;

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
