import { stripVTControlCharacters } from "node:util";

/**
 * Makes text safe to print to a terminal: escape sequences are dropped, and other control
 * characters shown as `�`.
 */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "�");
}

/** Makes text safe to print to a terminal, and joins it into a single line. */
export function plain(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}
