// What a step's words come to: a title for people, and a fingerprint for telling whether they have changed.
import { oneLine } from "../text/clip.ts";
import { digest } from "../text/hash.ts";
import { printable } from "../text/printable.ts";
import { plainText } from "./markdown/commonmark.ts";
import type { Check } from "./plan.ts";

const TITLE_LENGTH = 200;
/** Leaves room for the targets of links, which the title drops. */
const TITLE_SOURCE_LENGTH = 1000;

export function titleOf(markdown: string): string {
  const text = printable(plainText(oneLine(markdown.normalize(), TITLE_SOURCE_LENGTH)));
  // Clipping may have cut a character in half.
  return oneLine(text, TITLE_LENGTH).replace(/\p{Surrogate}/gu, "");
}

export function fingerprintOf(words: string[], checks: Check[]): string {
  // Formatters rewrap lines and trade `*` for `_`. Only a space between two letters or digits says anything.
  const text = words
    .join(" ")
    .normalize()
    .replaceAll("*", "_")
    .replace(/\s+/g, " ")
    .replace(/(?<![\p{L}\p{N}]) | (?![\p{L}\p{N}])/gu, "");
  return digest(text, ...checks.map(spell).sort());
}

function spell(check: Check): string {
  if (check.kind === "file") return `file ${check.path.normalize()}`;
  // To a shell, spaces count only inside quotes.
  const command = check.command
    .normalize()
    .replace(/("[^"]*"|'[^']*')|\s+/g, (_, quoted?: string) => quoted ?? " ");
  return `${check.once ? "once" : "always"} ${command}`;
}
