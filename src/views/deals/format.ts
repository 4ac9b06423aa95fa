// Formatting shared by the terminal views of deals. All text from a counterpart is made safe here.
import type { Move, Terms, Value } from "@proctor/negotiation";
import { plain, printable } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import type { Paint } from "../style.ts";

const WIDTH = 72;
const SHORT_TERMS = 48;
const DATE = /^\d{4}-\d\d-\d\d$/;
const WRAP = new RegExp(`(.{1,${WIDTH}})(?: |$)|(.{${WIDTH}})`, "gu");

/**
 * Formats text as a quotation. Each line starts with a bar, and is short enough that the terminal
 * will not wrap it onto a line without one.
 */
export function quoted(text: string, paint: Paint = (_, same) => same): string[] {
  const lines = printable(text)
    .trim()
    .split(/[\n\u2028\u2029]+/);
  return lines
    .flatMap((line) => [...line.replace(/\s+/g, " ").matchAll(WRAP)])
    .map(([, words, run]) => `${paint("dim", "│")} ${words ?? run}`);
}

/** Formats a term's value. Any text but a date is quoted, so that it cannot imitate another term. */
export function valueText(value: Value): string {
  return typeof value === "string" && DATE.test(value) ? value : plain(JSON.stringify(value));
}

export function termsText(terms: Terms | null): string {
  return Object.entries(terms ?? {})
    .map(([name, value]) => `${plain(name)} = ${valueText(value)}`)
    .join(", ");
}

export const VERBS = {
  propose: "proposes",
  counter: "counters",
  accept: "accepts",
  decline: "declines",
};

export function moveLines(by: string, { action, terms, message }: Move, paint: Paint): string[] {
  const said = withTerms(`${paint("bold", plain(by))} ${VERBS[action]}`, " ", terms, paint);
  return [...said, ...indented(quoted(message, paint))];
}

/** Appends terms to `head` or, if they are too long for the line, quotes them below it. */
export function withTerms(
  head: string,
  separator: string,
  terms: Terms | null,
  paint: Paint,
): string[] {
  const text = termsText(terms);
  if (text.length <= SHORT_TERMS) return [text ? head + separator + text : head];
  return [head + separator.trimEnd(), ...indented(termLines(terms, paint))];
}

export function termLines(terms: Terms | null, paint?: Paint): string[] {
  return Object.entries(terms ?? {}).flatMap(([name, value]) =>
    quoted(termsText({ [name]: value }), paint),
  );
}

export function indented(lines: string[], spaces = 2): string[] {
  return lines.map((line) => " ".repeat(spaces) + line);
}

export function commandLine(principal: string, ...words: string[]): string {
  return `proctor deal ${words.join(" ")} --as ${quote(principal)}`;
}
