// The interface to any model: a text prompt in, a JSON object out. It needs neither tool calls nor
// a JSON mode, so every model supports it.

import { UserError } from "../../errors.ts";
import type { AgentFailure } from "../../rules/claims.ts";
import { count, oneLine, sentence } from "../../text/clip.ts";
import { boundedJson } from "../../text/data.ts";

export interface Prompt {
  /** The trusted part: proctor's instructions, and what the principal has provided. */
  system: string;
  /**
   * The untrusted part: whatever a counterpart wrote or could have influenced, as one line of JSON.
   */
  data: string;
}

export type AskModel = (prompt: Prompt, signal: AbortSignal) => Promise<string>;

/** The model cannot be used at all, as with a bad key. Every deal would fail, so the run stops. */
export class ModelUnavailableError extends UserError {
  /** The cause and the advice, without the provider's own words, which are never stored. */
  readonly summary: string;

  constructor(message: string, summary: string) {
    super(message);
    this.summary = summary;
  }
}

const MAX_PROMPT_CHARS = 400_000;

const ADVICE: Partial<Record<AgentFailure["kind"], string>> = {
  "usage-limit": "Run again when the limit has lifted.",
  overloaded: "Run again when it can be reached.",
};

export function errorOf(
  kind: AgentFailure["kind"],
  message: string,
  aboutKey: string,
  headline: string,
): Error {
  const advice = kind === "bad-key" ? aboutKey : ADVICE[kind];
  return advice
    ? new ModelUnavailableError(`${sentence(message)} ${advice}`, `${headline}. ${advice}`)
    : new Error(message);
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
  // Local reasoning models put a <think> block first, and most models wrap JSON in a code fence.
  const reply = (await ask(prompt, signal)).replace(/^\s*<think>.*?<\/think>/s, "");
  try {
    const json = reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1);
    return JSON.parse(boundedJson(json), (_, value) => value ?? undefined);
  } catch (cause) {
    throw new Error(
      "The reply must be one JSON object, " +
        `and was ${reply.trim() ? `this: ${oneLine(reply)}` : "empty."}`,
      { cause },
    );
  }
}
