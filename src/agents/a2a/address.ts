import { UserError } from "../../errors.ts";
import type { AgentSettings } from "../../rules/claims.ts";
import { isLoopback } from "../../text/url.ts";

/** Where a remote agent is, and what lets proctor in. */
export interface Address {
  endpoint: URL;
  token: string | null;
  protocol: "1.0" | "0.3";
}

/** Throws if the token is missing, or would cross a network in the clear. */
export function addressOf(name: string, settings: AgentSettings, env: NodeJS.ProcessEnv): Address {
  const { tokenEnv, protocol = "1.0" } = settings;
  const endpoint = new URL(settings.endpoint ?? "");
  if (tokenEnv === undefined) return { endpoint, token: null, protocol };

  const place = `under [agents.${name}] in proctor.toml`;
  if (endpoint.protocol === "http:" && !isLoopback(endpoint.hostname))
    throw new UserError(
      `A token is not sent over plain HTTP to ${endpoint.host}; give an https endpoint ${place}.`,
    );
  // What does not look like a variable's name may be the token itself, pasted in the wrong place.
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
export function shown({ endpoint }: Address): string {
  return endpoint.origin + endpoint.pathname;
}

/** A peer may echo the token in anything that it says. */
export function redacted({ token }: Address, text: string): string {
  return token
    ? text.replaceAll(token, "[token]").replaceAll(JSON.stringify(token).slice(1, -1), "[token]")
    : text;
}
