import { stripVTControlCharacters } from "node:util";

/** Text that cannot steer a terminal: escape sequences are dropped, and other controls shown as `�`. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "�");
}

/** Text that stays within the line that it is put in. */
export function plain(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}
