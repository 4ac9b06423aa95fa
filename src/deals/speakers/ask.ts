// The one port to a model: text in, JSON out. It needs no tool calls or JSON mode, so every model can do it.
import { UserError } from "../../errors.ts";
import type { AgentFailure } from "../../rules/claims.ts";
import { count, oneLine, sentence } from "../../text/clip.ts";

export interface Prompt {
  /** Proctor's instructions, and what the principal has given. */
  system: string;
  /** Whatever a counterpart wrote or could have shaped, as one line of JSON. */
  data: string;
}

export type AskModel = (prompt: Prompt, signal: AbortSignal) => Promise<string>;

/** No deal would fare any better, so the run stops. */
export class ModelUnavailableError extends UserError {}

const MAX_PROMPT_CHARS = 400_000;

const ADVICE: Partial<Record<AgentFailure["kind"], string>> = {
  "usage-limit": "Run again when the limit has lifted.",
  overloaded: "Run again when it can be reached.",
};

export function errorOf(kind: AgentFailure["kind"], message: string, aboutKey: string): Error {
  const advice = kind === "bad-key" ? aboutKey : ADVICE[kind];
  return advice ? new ModelUnavailableError(`${sentence(message)} ${advice}`) : new Error(message);
}

export async function askForObject(
  ask: AskModel,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<Record<string, unknown>> {
  if (prompt.system.length + prompt.data.length > MAX_PROMPT_CHARS)
    throw new Error(
      `The prompt is over the limit of ${count(MAX_PROMPT_CHARS, "character")}; shorten the brief.`,
    );
  // Local reasoning models think aloud first, and most models like a code fence.
  const reply = (await ask(prompt, signal)).replace(/^\s*<think>.*?<\/think>/s, "");
  try {
    const json = reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1);
    return JSON.parse(json, (_, value) => value ?? undefined);
  } catch {
    throw new Error(
      `The reply must be one JSON object, and was ${reply.trim() ? `this: ${oneLine(reply)}` : "empty."}`,
    );
  }
}
