// Strips control characters from the server's JSON, whose text comes from plans, agents and
// counterparts.
import { printable } from "../../src/text/printable.ts";

/**
 * Fields that are not cleaned: an approval's `key` must go back to the server unchanged, and
 * `terms` are cleaned later, by `withControlsVisible`.
 */
const LEFT_AS_SENT = new Set(["key", "terms"]);

/**
 * Replaces control characters with a visible mark. Used for text that a person approves, where
 * dropping an escape sequence would hide whatever is inside it.
 */
export const withControlsVisible = (text: string) =>
  printable(text.replace(/(?![\t\r\n])\p{Cc}/gu, "�"));

/** Parses a JSON body, passing its strings through `clean`. */
export function parse<T>(body: string, clean = printable): T {
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return clean(value);
    if (typeof value !== "object" || value === null) return value;
    const fields = value as Record<string, unknown>;
    for (const name of Object.keys(fields))
      if (!LEFT_AS_SENT.has(name)) fields[name] = visit(fields[name]);
    return fields;
  };
  return visit(JSON.parse(body)) as T;
}
