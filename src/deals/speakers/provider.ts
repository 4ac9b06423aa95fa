// Calls a model through a provider's HTTP API.

import type { LanguageModel } from "ai";
import { failureOfApiError } from "../../agents/cli/api-error.ts";
import { messageOf, UserError } from "../../errors.ts";
import { oneLine, sentence } from "../../text/clip.ts";
import { boundedJson, DataTooLarge } from "../../text/data.ts";
import { printable } from "../../text/printable.ts";
import { httpUrl } from "../../text/url.ts";
import { type AskModel, errorOf, ModelUnavailableError } from "./ask.ts";

export interface Endpoint {
  baseUrl?: string;
  keyEnv?: string;
}

interface Provider {
  keyEnv?: string;
  maxOutputTokens?: number;
  /**
   * Returns a model object. Given only a model's id, the `ai` package would use its own gateway.
   */
  load(model: string, settings: ProviderSettings): Promise<Exclude<LanguageModel, string>>;
}
type ProviderSettings = { baseURL?: string; apiKey?: string; fetch: typeof fetch };

export const PROVIDERS = new Map<string, Provider>(
  Object.entries<Provider>({
    anthropic: {
      keyEnv: "ANTHROPIC_API_KEY",
      maxOutputTokens: 16_000,
      load: async (model, settings) =>
        (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model),
    },
    openai: {
      keyEnv: "OPENAI_API_KEY",
      maxOutputTokens: 16_000,
      load: async (model, settings) =>
        (await import("@ai-sdk/openai")).createOpenAI(settings)(model),
    },
    local: {
      async load(model, { baseURL = "", ...settings }) {
        const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
        return createOpenAICompatible({ name: "local", baseURL, ...settings })(model);
      },
    },
  }),
);

/**
 * A shorter key is not redacted: it is a placeholder for a server that needs none, and redacting it
 * would garble ordinary words.
 */
const SHORTEST_SECRET = 8;
/** The size limit of a reply after decompression, including the model's reasoning. */
const MAX_REPLY_BYTES = 8 * 2 ** 20;

export async function askProvider(
  name: string,
  id: string,
  endpoint: Endpoint,
  env: NodeJS.ProcessEnv,
): Promise<AskModel> {
  const provider = PROVIDERS.get(name);
  if (!provider || !id) throw new UserError(`Name the model too, as in ${name}:MODEL.`);
  const label = `${name}:${id}`;
  const keyEnv = endpoint.keyEnv ?? provider.keyEnv;
  const baseURL =
    name === "anthropic" ? anthropicUrl(endpoint, env) : checkedUrl(name, endpoint.baseUrl);
  const apiKey = keyEnv === undefined ? undefined : keyIn(keyEnv, label, env);
  const redact = (text: string) =>
    apiKey && apiKey.length >= SHORTEST_SECRET ? text.replaceAll(apiKey, "[key]") : text;

  const { APICallError, generateText, RetryError } = await import("ai");
  // The SDK would print its warnings on stdout, among proctor's own output.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  const model = await provider.load(id, { baseURL, apiKey, fetch: boundedFetch });

  /** Rewords an error for the user. The original is not kept as a cause: it can hold the key. */
  function failure(thrown: unknown): Error {
    const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
    if (
      error instanceof Error &&
      (error.cause instanceof ReplyTooLargeError || error.cause instanceof DataTooLarge)
    )
      return new Error(`${label} failed: ${error.cause.message}`);
    const text = oneLine(printable(redact(messageOf(error))), 400);
    if (!APICallError.isInstance(error)) return new Error(`${label} failed: ${text}`);
    const { statusCode: status, url } = error;
    const headline = `${label} ${status ? `answered ${status}` : "gave no answer"}`;
    const message = `${headline} at ${redact(url)}: ${text}`;
    const advice = "Check the model's name, --base-url, and that the server is up.";
    if (status === undefined || status < 400 || status === 404 || status === 405)
      return new ModelUnavailableError(`${sentence(message)} ${advice}`, `${headline}. ${advice}`);
    const aboutKey = keyEnv
      ? `Check the key in ${keyEnv}.`
      : "Name the variable that holds its key with --key-env.";
    return errorOf(failureOfApiError({ text, status }).kind, message, aboutKey, headline);
  }

  return async ({ system, data }, abortSignal) => {
    try {
      const { text } = await generateText({
        model,
        system,
        prompt: data,
        abortSignal,
        maxOutputTokens: provider.maxOutputTokens,
        providerOptions: { openai: { store: false } },
      });
      return redact(text);
    } catch (error) {
      abortSignal.throwIfAborted();
      throw failure(error);
    }
  };
}

class ReplyTooLargeError extends Error {}

async function boundedFetch(...[url, init]: Parameters<typeof fetch>): Promise<Response> {
  // Redirects are not followed: they would send the key and the brief to an address nobody chose.
  const response = await fetch(url, { ...init, redirect: "manual" });
  let bytes = 0;
  const chunks: Uint8Array[] = [];
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      bytes += chunk.length;
      if (bytes > MAX_REPLY_BYTES)
        throw new ReplyTooLargeError(
          `Its reply is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MB.`,
        );
      chunks.push(chunk);
      stream.enqueue(chunk);
    },
    // The SDK parses the reply only once it has ended.
    flush: () => void boundedJson(Buffer.concat(chunks).toString()),
  });
  return new Response(response.body?.pipeThrough(bound), response);
}

/**
 * Claude Code takes `ANTHROPIC_BASE_URL` without the `/v1` that the SDK expects, so both forms are
 * read. A path in `--base-url` is taken as it is.
 */
function anthropicUrl({ baseUrl }: Endpoint, env: NodeJS.ProcessEnv): string | undefined {
  const given = baseUrl ?? (env.ANTHROPIC_BASE_URL?.trim() || undefined);
  const source = baseUrl === undefined ? "ANTHROPIC_BASE_URL" : "--base-url";
  const url = checkedUrl("anthropic", given, source)?.replace(/\/+$/, "");
  if (url === undefined) return undefined;
  const isWhole = baseUrl === undefined ? url.endsWith("/v1") : new URL(url).pathname !== "/";
  return isWhole ? url : `${url}/v1`;
}

function checkedUrl(
  provider: string,
  given: string | undefined,
  source = "--base-url",
): string | undefined {
  const example = "such as http://127.0.0.1:11434/v1";
  if (given === undefined && provider !== "local") return undefined;
  if (given === undefined) throw new UserError(`A local model needs --base-url, ${example}.`);
  const url = httpUrl(given);
  if (!url) throw new UserError(`${source} must be an HTTP address, ${example}.`);
  if (url.username || url.password || url.search || url.hash)
    throw new UserError(
      `${source} must hold no password, query or fragment; give a key with --key-env.`,
    );
  return url.href;
}

function keyIn(variable: string, label: string, env: NodeJS.ProcessEnv): string {
  const key = env[variable]?.trim();
  // The key itself may have been typed here, so only what looks like a name is repeated.
  if (!key && !/^[A-Z_][A-Z\d_]*$/.test(variable))
    throw new UserError(
      "--key-env takes the name of a variable that is set, such as MY_KEY, " +
        "and never the key itself.",
    );
  if (!key)
    throw new UserError(
      `${label} needs a key; set ${variable}, or name another variable with --key-env.`,
    );
  if (!/^[!-~]+$/.test(key))
    throw new UserError(`${variable} holds a space or a character that no key has; set it again.`);
  return key;
}
