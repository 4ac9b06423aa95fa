// Text from plans, agents and counterparts is cleaned as it arrives.
import { printable } from "../../src/text/printable.ts";

/** An approval's `key` must go back as it came, and `terms` are shown with `unabridged`. */
const LEFT_AS_SENT = new Set(["key", "terms"]);

/** For what a person approves. Dropping an escape sequence would hide whatever is inside it, so it is shown. */
export const withControlsVisible = (text: string) =>
  printable(text.replace(/(?![\t\r\n])\p{Cc}/gu, "�"));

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
