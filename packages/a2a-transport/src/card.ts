// Fetches and validates agent cards.
import { AgentCard } from "@a2a-js/sdk";
import { requireByteLimit } from "./errors.ts";
import { HttpExchange } from "./exchange.ts";
import { decoded, isObject, parseStrictly } from "./json.ts";
import {
  boolean,
  identifier,
  list,
  mapOf,
  object,
  requireShape,
  string,
  strings,
  struct,
} from "./shape.ts";
import type { CallOptions, CardSource, Decoded } from "./types.ts";

const extension = object({
  optional: { uri: string, description: string, required: boolean, params: struct },
});
const skill = object({
  required: { id: identifier, name: string },
  optional: {
    description: string,
    tags: strings,
    examples: strings,
    inputModes: strings,
    outputModes: strings,
  },
});
const details = {
  description: string,
  version: string,
  documentationUrl: string,
  iconUrl: string,
  provider: object({ optional: { url: string, organization: string } }),
  capabilities: object({
    optional: {
      streaming: boolean,
      pushNotifications: boolean,
      extendedAgentCard: boolean,
      extensions: list(extension),
    },
  }),
  securitySchemes: mapOf(struct),
  securityRequirements: list(struct),
  defaultInputModes: strings,
  defaultOutputModes: strings,
  skills: list(skill),
  signatures: list(
    object({ required: { protected: string, signature: string }, optional: { header: struct } }),
  ),
};
const agentInterface = object({
  required: { url: identifier, protocolBinding: identifier },
  optional: { protocolVersion: string, tenant: string },
});
const card = object({
  required: { name: string, supportedInterfaces: list(agentInterface) },
  optional: details,
});
const card03 = object({
  required: { name: string, url: identifier },
  optional: {
    ...details,
    protocolVersion: string,
    preferredTransport: string,
    additionalInterfaces: list(object({ required: { url: identifier, transport: identifier } })),
  },
});

/**
 * Fetches the agent card at exactly `source.url`. An A2A 0.3 card is translated to 1.0's form, and
 * its interfaces keep their version.
 */
export async function fetchAgentCard(
  source: CardSource,
  options?: CallOptions,
): Promise<Decoded<AgentCard>> {
  requireByteLimit("maxResponseBytes", source?.maxResponseBytes);
  const exchange = new HttpExchange(options);
  try {
    const headers = { accept: "application/json", "a2a-version": "1.0" };
    const reply = await exchange.send({
      url: source.url,
      headers,
      interceptors: source.interceptors,
    });
    if (!reply.ok || !reply.isJson) throw reply.unusableError(headers.accept);
    const json = await reply.text(source.maxResponseBytes);
    return decoded(await decodeCard(parseStrictly(json)), json);
  } catch (error) {
    throw exchange.failure(error);
  } finally {
    exchange.close();
  }
}

export async function decodeCard(json: unknown): Promise<AgentCard> {
  const isLegacy =
    isObject(json) && "url" in json && !json.supportedInterfaces && !json.supported_interfaces;
  requireShape(isLegacy ? card03 : card, json, "card");
  return isLegacy
    ? (await import("./v03.ts")).parseLegacyAgentCard(json)
    : AgentCard.fromJSON(json);
}
