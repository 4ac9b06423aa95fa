// Where the server listens, and the names that it answers to.
import { isIPv4, isIPv6 } from "node:net";
import { UserError } from "../errors.ts";
import { httpUrl } from "../text/url.ts";

export interface ListenAddress {
  host: string;
  port: number;
  publicUrl: URL | null;
}

export interface AddressFlags {
  host?: string;
  port?: string;
  publicUrl?: string;
}

export function addressFrom({
  host: typed = "127.0.0.1",
  port = "7420",
  publicUrl: given,
}: AddressFlags): ListenAddress {
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535)
    throw new UserError("--port must be a number from 0 to 65535; 0 picks a free one.");
  const host = typed.replace(/^\[(.*)\]$/, "$1").toLowerCase();
  if (!isIPv6(host) && !/^[\w.-]+$/.test(host))
    throw new UserError(
      "--host must be an address or a name, such as 127.0.0.1, with no scheme or port.",
    );
  const publicUrl = given === undefined ? null : originFrom(given);
  if (!isLoopback(host) && publicUrl?.protocol !== "https:") {
    throw new UserError(
      `--host ${host} lets other machines in, and the token must not travel in the clear; put a TLS proxy in front, and give its https address with --public-url.`,
    );
  }
  return { host, port: Number(port), publicUrl };
}

export function originOf({ host, port, publicUrl }: ListenAddress): string {
  return (publicUrl ?? urlOf(host, port)).origin;
}

/** The values of the `Host` header that mean this server. */
export function hostsOf({ host, port, publicUrl }: ListenAddress): Set<string> {
  const local = [host, "localhost", "127.0.0.1", "::1"].map((name) => urlOf(name, port));
  const urls = publicUrl ? [publicUrl, ...local] : local;
  return new Set(
    urls.flatMap((url) => [
      url.host,
      `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`,
    ]),
  );
}

function originFrom(text: string): URL {
  const url = httpUrl(text);
  if (url && url.href === `${url.origin}/`) return url;
  throw new UserError(
    "--public-url must be an origin with no path, such as https://proctor.example.com.",
  );
}

function urlOf(host: string, port: number): URL {
  return new URL(`http://${isIPv6(host) ? `[${host}]` : host}:${port}`);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}
