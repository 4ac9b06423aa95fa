// Derives two things from a step's text: a title for people, and a fingerprint that shows whether
// the step has changed.
import { oneLine } from "../text/clip.ts";
import { digest } from "../text/hash.ts";
import { printable } from "../text/printable.ts";
import { plainText } from "./markdown/commonmark.ts";
import type { Check } from "./plan.ts";

const TITLE_LENGTH = 200;
/** How much Markdown is read for a title. Longer than the title, since link targets are dropped. */
const TITLE_SOURCE_LENGTH = 1000;

export function titleOf(markdown: string): string {
  const text = printable(plainText(oneLine(markdown.normalize(), TITLE_SOURCE_LENGTH)));
  // Clipping may have cut a character in half.
  return oneLine(text, TITLE_LENGTH).replace(/\p{Surrogate}/gu, "");
}

export function fingerprintOf(words: string[], checks: Check[]): string {
  // Ignore what formatters change: they rewrap lines and swap `*` and `_`. Only a space between two
  // letters or digits matters.
  const text = words
    .join(" ")
    .normalize()
    .replaceAll("*", "_")
    .replace(/\s+/g, " ")
    .replace(/(?<![\p{L}\p{N}]) | (?![\p{L}\p{N}])/gu, "");
  return digest(text, ...checks.map(canonicalCheck).sort());
}

function canonicalCheck(check: Check): string {
  if (check.kind === "file") return `file ${check.path.normalize()}`;
  // Collapse whitespace outside quotes, where it makes no difference to a shell.
  const command = check.command
    .normalize()
    .replace(/("[^"]*"|'[^']*')|\s+/g, (_, quoted?: string) => quoted ?? " ");
  if (check.hidden) return `hidden ${command}`;
  return `${check.once ? "once" : "always"} ${command}`;
}
