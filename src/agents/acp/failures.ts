// Classifies why an ACP turn failed, from the protocol's own errors and stop reasons.
import { RequestError, type StopReason } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { AgentFailure } from "../../rules/claims.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { failureOfApiError } from "../cli/api-error.ts";
import { text } from "../cli/fields.ts";

/** The agent does not keep to the protocol, or cannot do what its settings ask. */
export class ProtocolViolation extends Error {}

const AUTH_REQUIRED = RequestError.authRequired().code;

const Details = z
  .union([
    z.string(),
    z.object({ message: text, details: text }).transform((data) => data.message || data.details),
  ])
  .catch("");

const EARLY_STOPS = new Map<string, string>(
  Object.entries({
    max_tokens: "its model reached the limit of tokens for one turn",
    max_turn_requests: "it reached its limit of requests for one turn",
    refusal: "its model refused to go on",
    cancelled: "it canceled its own turn",
  } satisfies Record<Exclude<StopReason, "end_turn">, string>),
);

export function failureOfStop(reason: string): AgentFailure | null {
  if (reason === "end_turn") return null;
  const why =
    EARLY_STOPS.get(reason) ?? `it gave the unknown reason "${oneLine(printable(reason), 80)}"`;
  return { kind: "crashed", message: `The agent stopped early: ${why}.` };
}

/** Converts an error from an ACP agent to a failure. Any other error is rethrown. */
export function failureOfError(error: unknown): AgentFailure {
  if (error instanceof ProtocolViolation)
    return { kind: "crashed", message: oneLine(printable(error.message), 600) };
  if (!(error instanceof RequestError)) throw error;
  const details = Details.parse(error.data);
  const text = error.message.includes(details) ? error.message : `${error.message}: ${details}`;
  return failureOfApiError({ text, status: statusOf(error.code) });
}

function statusOf(code: number): number | null {
  if (code === AUTH_REQUIRED) return 401;
  // Gemini CLI gives its provider's HTTP status as the code, and 500 for any fault of its own.
  return code >= 400 && code < 600 && code !== 500 ? code : null;
}
