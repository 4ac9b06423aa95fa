// `proctor a2a`: sends a message to an A2A agent, or shows its card, for trying an agent by hand.
import { randomUUID } from "node:crypto";
import { AGENT_CARD_PATH, SendMessageRequest } from "@a2a-js/sdk";
import {
  type Decoded,
  fetchAgentCard,
  type Interceptor,
  type Peer,
  sendMessage,
  streamMessage,
  TransportError,
  type TransportErrorKind,
} from "@proctor/a2a-transport";
import { oneLine } from "../text/clip.ts";
import { parseDuration } from "../text/duration.ts";
import { printable } from "../text/printable.ts";
import { describeCard, describeEvent } from "../views/a2a.ts";
import { interruptible } from "./interrupt.ts";

const DEFAULT_MAX_BYTES = 16 * 1024 * 1024;
const EXIT_CODES: Partial<Record<TransportErrorKind, number>> = {
  invalid_argument: 2,
  canceled: 130,
};

interface A2aFlags {
  maxBytes?: string;
  timeout?: string;
  tokenEnv?: string;
  json?: boolean;
}

export function sendCommand(
  endpoint: string,
  text: string,
  options: A2aFlags & { stream?: boolean; protocol?: Peer["version"] },
): Promise<number> {
  return reporting(options, async (signal) => {
    const peer = {
      endpoint,
      maxRequestBytes: DEFAULT_MAX_BYTES,
      version: options.protocol,
      ...policyOf(options),
    };
    const limits = { signal, timeoutMs: timeoutOf(options) };
    const request = SendMessageRequest.fromJSON({
      message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] },
    });
    const results = options.stream
      ? streamMessage(peer, request, limits)
      : [await sendMessage(peer, request, limits)];
    for await (const result of results) {
      if (!(await print(options.json ? jsonLine(result) : describeEvent(result.value)))) break;
    }
  });
}

export function cardCommand(address: string, options: A2aFlags): Promise<number> {
  return reporting(options, async (signal) => {
    const isOrigin =
      URL.canParse(address) && new URL(address).pathname === "/" && !new URL(address).search;
    const url = isOrigin ? new URL(AGENT_CARD_PATH, address) : address;
    const card = await fetchAgentCard(
      { url, ...policyOf(options) },
      { signal, timeoutMs: timeoutOf(options) },
    );
    await print(options.json ? jsonLine(card) : describeCard(card.value));
  });
}

function reporting(
  { json }: A2aFlags,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<number> {
  return interruptible(async (signal) => {
    try {
      await work(signal);
      return 0;
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      const { kind, message, taskId } = error;
      if (json)
        await print(escapedForTerminal(JSON.stringify({ error: { kind, message, taskId } })));
      else
        console.error(
          printable(`${kind}: ${message}${taskId ? ` The task is ${oneLine(taskId)}.` : ""}`),
        );
      return EXIT_CODES[kind] ?? 1;
    }
  });
}

const invalid = (message: string) => new TransportError("invalid_argument", message);

function policyOf({ maxBytes = String(DEFAULT_MAX_BYTES), tokenEnv }: A2aFlags) {
  if (!/^[1-9]\d{0,14}$/.test(maxBytes))
    throw invalid("--max-bytes takes a positive whole number, such as 1000000.");
  return {
    maxResponseBytes: Number(maxBytes),
    interceptors: tokenEnv === undefined ? [] : [bearer(tokenEnv)],
  };
}

function bearer(variable: string): Interceptor {
  const token = process.env[variable]?.trim();
  // The error does not repeat the variable's name, which may be the token itself, given by mistake.
  if (!token)
    throw invalid(
      "--token-env takes the name of an environment variable, and that one is empty or not set.",
    );
  if (!/^[ -~]+$/.test(token))
    throw invalid(`${variable} holds characters that cannot be part of a token.`);
  return ({ headers }) => headers.set("authorization", `Bearer ${token}`);
}

function timeoutOf({ timeout }: A2aFlags): number | undefined {
  const ms = timeout === undefined ? undefined : parseDuration(timeout);
  if (ms === null) throw invalid("--timeout takes a duration such as 90s, 5m or 2h.");
  return ms;
}

/**
 * The agent's own JSON on one line. Line breaks occur only between tokens, so dropping them is
 * safe.
 */
function jsonLine(result: Decoded<unknown>): string {
  return escapedForTerminal(new TextDecoder().decode(result.raw()).replace(/[\r\n]/g, ""));
}

/**
 * Escapes the control characters that JSON allows in strings, so that they cannot affect a
 * terminal. Output to a pipe is left as the agent sent it.
 */
function escapedForTerminal(json: string): string {
  if (!process.stdout.isTTY) return json;
  return json.replace(
    /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * Prints a line and waits for it to be written, so a slow reader slows the stream. Resolves to
 * false if the reader has gone.
 */
function print(line: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(`${line}\n`, (error) => resolve(!error)));
}
