import { UserError } from "../../errors.ts";
import type { AgentSettings } from "../../rules/claims.ts";
import { isLoopback } from "../../text/url.ts";

/** A remote agent's URL, the token that authenticates proctor to it, and its A2A version. */
export interface RemoteAddress {
  endpoint: URL;
  token: string | null;
  protocol: "1.0" | "0.3";
}

/**
 * Reads a remote agent's address from its settings. Throws if the token is missing, or would cross
 * a network unencrypted.
 */
export function addressOf(
  name: string,
  settings: AgentSettings,
  env: NodeJS.ProcessEnv,
): RemoteAddress {
  const { tokenEnv, protocol = "1.0" } = settings;
  const endpoint = new URL(settings.endpoint ?? "");
  if (tokenEnv === undefined) return { endpoint, token: null, protocol };

  const place = `under [agents.${name}] in proctor.toml`;
  if (endpoint.protocol === "http:" && !isLoopback(endpoint.hostname))
    throw new UserError(
      `A token is not sent over plain HTTP to ${endpoint.host}; give an https endpoint ${place}.`,
    );
  // Quote `token-env` only if it looks like a variable's name. Otherwise it may be the token
  // itself, pasted in the wrong place.
  const variable = /[a-z]/.test(tokenEnv) ? "The variable" : `The variable ${tokenEnv}`;
  const token = env[tokenEnv]?.trim();
  if (!token)
    throw new UserError(
      `${variable}, which token-env names ${place}, is not set; set it to the token.`,
    );
  if (!/^[!-~]+$/.test(token))
    throw new UserError(
      `${variable}, which token-env names ${place}, must hold the token alone, in ASCII with no spaces.`,
    );
  return { endpoint, token, protocol };
}

/** The endpoint without its query, which may hold a secret. */
export function displayUrl({ endpoint }: RemoteAddress): string {
  return endpoint.origin + endpoint.pathname;
}

/** Removes the token from `text`, because a remote agent may echo it in anything that it says. */
export function redacted({ token }: RemoteAddress, text: string): string {
  return token
    ? text.replaceAll(token, "[token]").replaceAll(JSON.stringify(token).slice(1, -1), "[token]")
    : text;
}
