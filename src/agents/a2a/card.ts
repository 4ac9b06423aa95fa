// What a remote agent's card says about how to call it.
import type { AgentCard } from "@a2a-js/sdk";
import { fetchAgentCard, TransportError } from "@proctor/a2a-transport";
import { logIgnored } from "../../debug.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { type RemoteAddress, redacted } from "./address.ts";
import { LIMITS } from "./limits.ts";
import { peerAt } from "./peer.ts";

const CARD_PATH = "/.well-known/agent-card.json";
const CARD_TIMEOUT_MS = 10_000;
const PROTOCOLS = ["1.0", "0.3"] as const;

/** The version of A2A to speak to an agent, and whether to ask it for a stream. */
export interface CallStyle {
  protocol: RemoteAddress["protocol"];
  streams: boolean;
}

/** How the agent's card says to call it. Null if the card cannot be read. */
export async function styleOnCard(
  address: RemoteAddress,
  signal: AbortSignal,
): Promise<CallStyle | null> {
  try {
    return styleOf(await readCard(address, signal), address);
  } catch (error) {
    if (!(error instanceof TransportError) || signal.aborted) throw error;
    logIgnored("reading a remote agent's card", error);
    return null;
  }
}

/** Describes an agent from its agent card, or says why that failed. No task is started. */
export async function identify(
  address: RemoteAddress,
): Promise<{ answered: boolean; text: string }> {
  const sanitize = (text: string) => oneLine(printable(redacted(address, text)));
  try {
    const card = await readCard(address);
    const { protocol, streams } = styleOf(card, address);
    const facts = [
      sanitize(`${card.name} ${card.version}`),
      streams ? "streamed" : "polled",
      ...(protocol === address.protocol ? [] : [`A2A ${protocol}`]),
    ];
    return { answered: true, text: facts.join(", ") };
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    return { answered: false, text: sanitize(error.message) };
  }
}

/** Reads the card at the endpoint's origin, or else the one below the endpoint's own path. */
async function readCard(address: RemoteAddress, signal?: AbortSignal): Promise<AgentCard> {
  const { interceptors } = peerAt(address);
  const read = async (folder: string) => {
    const url = new URL(address.endpoint.origin + folder + CARD_PATH);
    const source = { url, maxResponseBytes: LIMITS.cardBytes, interceptors };
    return (await fetchAgentCard(source, { timeoutMs: CARD_TIMEOUT_MS, signal })).value;
  };
  const folder = pathOf(address.endpoint.href);
  return read("").catch((error) => {
    if (folder && error instanceof TransportError && error.status === 404) return read(folder);
    throw error;
  });
}

/** Keeps the configured version if the card offers it. No call goes to a URL from the card. */
function styleOf(card: AgentCard, { endpoint, protocol }: RemoteAddress): CallStyle {
  const all = card.supportedInterfaces.filter((one) => one.protocolBinding === "JSONRPC");
  const atEndpoint = all.filter(({ url }) => pathOf(url) === pathOf(endpoint.href));
  const offered = atEndpoint.length > 0 ? atEndpoint : all;
  const isOffered = (version: string) =>
    offered.some(({ protocolVersion }) => protocolVersion.startsWith(version));
  return {
    protocol: [protocol, ...PROTOCOLS].find(isOffered) ?? protocol,
    streams: card.capabilities?.streaming ?? false,
  };
}

function pathOf(url: string): string {
  return URL.canParse(url) ? new URL(url).pathname.replace(/\/$/, "") : url;
}
