// Detects a message that quotes a private brief.
import type { BriefContent, Terms } from "../model.ts";
import { ownValue } from "./limits.ts";

/**
 * Matching this many consecutive letters and digits counts as a quotation, as does matching a whole
 * sentence of at least `MIN_SENTENCE_LENGTH`.
 */
const QUOTE_LENGTH = 30;
const MIN_SENTENCE_LENGTH = 10;

/**
 * Whether `said` repeats part of `secret` word for word, ignoring spacing and case. Text that also
 * appears in `known` is public, and may be repeated.
 */
export function quotes(said: string, secret: string, known: string): boolean {
  const [message, brief, open] = [
    lettersAndDigits(said),
    lettersAndDigits(secret),
    lettersAndDigits(known),
  ];
  const sentences = [secret, ...secret.split(/[.!?;。]\s|\n/)].map(lettersAndDigits);
  if (
    sentences.some(
      (part) =>
        part.length >= MIN_SENTENCE_LENGTH && message.includes(part) && !open.includes(part),
    )
  )
    return true;
  const [spoken, common, runs] = [new Set(runsOf(message)), new Set(runsOf(open)), runsOf(brief)];
  // A brief often restates the public intent, and a letter or two on either side of that give
  // nothing away.
  const isSecret = Array.from({ length: brief.length }, () => true);
  for (const [start, run] of runs.entries())
    if (common.has(run)) isSecret.fill(false, start, start + QUOTE_LENGTH);
  const secretsAt = (start: number) =>
    isSecret.slice(start, start + QUOTE_LENGTH).filter(Boolean).length;
  return runs.some((run, start) => spoken.has(run) && secretsAt(start) >= MIN_SENTENCE_LENGTH);
}

/**
 * Whether `said` repeats a limit or a fact as the speaker was given it, like `"max": 4000` or
 * `"start": "March"`. A speaker may still share a fact in its own words, or as one of its `terms`.
 */
export function quotesEntries(
  said: string,
  { limits, facts }: Pick<BriefContent, "limits" | "facts">,
  terms: Terms | null,
): boolean {
  const message = withoutLayout(said);
  const entries = [
    ...Object.values(limits).flatMap((limit) => Object.entries(limit)),
    ...Object.entries(facts).filter(([name, value]) => ownValue(terms, name) !== value),
  ];
  return entries.some(([name, value]) => {
    const entry = withoutLayout(`${JSON.stringify(name)}:${JSON.stringify(value)}`);
    // A limit of 400 is not quoted by 4000.
    return message
      .split(entry)
      .slice(1)
      .some((after) => !/^\.?\d/.test(after));
  });
}

/** Drops what differs between JSON, indented JSON, JSON inside a string and a Python dict. */
const withoutLayout = (text: string) => text.replace(/[\s\\]/g, "").replaceAll("'", '"');

function lettersAndDigits(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function runsOf(text: string): string[] {
  return Array.from({ length: Math.max(0, text.length - QUOTE_LENGTH + 1) }, (_, start) =>
    text.slice(start, start + QUOTE_LENGTH),
  );
}
