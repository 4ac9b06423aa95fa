const MAX_QUOTED = 300;
/** Shorter values, such as the 1 in `?v=1`, would blank out ordinary words. */
const MIN_SECRET = 4;

/** What may be a credential in a request's query or header values: each value, and its parts, as in `Bearer TOKEN`. */
export function secretsOf(url: URL, headerValues: string[]): string[] {
  const encoded = url.search.split("&").map((pair) => pair.slice(pair.indexOf("=") + 1));
  return [...headerValues, ...url.searchParams.values(), ...encoded]
    .flatMap((value) => [value, ...value.replace(/^(Bearer|Basic) /i, "").split(/[\s;,="]+/)])
    .filter((secret) => secret.length >= MIN_SECRET)
    .sort((a, b) => b.length - a.length);
}

/** A peer's words as one short line, with no control characters and none of `secrets`, which a peer may echo. */
export function quotable(text: string, secrets: string[]): string {
  const hidden = secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  const line = hidden.slice(0, MAX_QUOTED).replace(/[\p{C}\s]+/gu, " ");
  return line.trim() + (hidden.length > MAX_QUOTED ? "…" : "");
}
