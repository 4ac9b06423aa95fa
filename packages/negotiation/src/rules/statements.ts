// Checks a brief against what the principal really said. A deal review may take facts only from the
// principal's own words, and may not copy words about one deal into another's brief.
import type { BriefContent, Message, Topic } from "../model.ts";
import { ownValue } from "./limits.ts";

/**
 * Matching this many consecutive words counts as copying, as does matching a whole sentence of at
 * least `MIN_SENTENCE_WORDS`.
 */
const PASSAGE_WORDS = 6;
const MIN_SENTENCE_WORDS = 3;

export class PrincipalStatements {
  /** Everything that was said on each topic, normalised by `wordsOf`. */
  readonly #said = new Map<Topic, string>();
  readonly #verbatim = new Set<string>();
  /** The passages that were said about one particular opportunity. */
  readonly #dealSpecific = new Set<string>();
  readonly #intent: string;

  constructor(conversation: Message[], intent: string) {
    this.#intent = spaced(intent);
    for (const { author, kind, opportunity, text } of conversation) {
      if (author !== "principal" || (kind !== "message" && kind !== "answer")) continue;
      this.#said.set(opportunity, `${this.#said.get(opportunity) ?? ""}${spaced(text)}\n`);
      this.#verbatim.add(`${opportunity} ${text}`);
      for (const words of opportunity === null ? [] : sentencesOf(text))
        if (words.length >= MIN_SENTENCE_WORDS)
          for (const run of runsOf(words, Math.min(PASSAGE_WORDS, words.length)))
            this.#dealSpecific.add(run);
    }
  }

  /**
   * Why the brief `next` may not be saved: it invents a fact, or leaks words about another deal.
   */
  fault(next: BriefContent, ceiling: BriefContent, topic: Topic): string | null {
    const sources = [spaced(ceiling.text), this.#said.get(null) ?? "", this.#said.get(topic) ?? ""];
    const isKnown = (passage: string) => sources.some((source) => source.includes(passage));
    const isSaid = (text: string) =>
      [null, topic].some((about) => this.#verbatim.has(`${about} ${text}`)) ||
      (wordsOf(text).length > 0 && isKnown(spaced(text)));

    const invented = Object.entries(next.facts).find(
      ([name, value]) => ownValue(ceiling.facts, name) !== value && !isSaid(String(value)),
    );
    if (invented)
      return `The fact "${invented[0]}" is not in the principal's own words; quote them, or ask.`;

    const leaked = (
      this.#dealSpecific.size > 0 && next.text !== ceiling.text ? passagesOf(next.text) : []
    ).find(
      (passage) =>
        this.#dealSpecific.has(passage) && !isKnown(passage) && !this.#intent.includes(passage),
    );
    return leaked
      ? `"${leaked.trim()}" was said about one counterpart; keep it to that deal's brief.`
      : null;
  }
}

/**
 * Splits text into normalised words, so that 400 does not match inside 4000. In scripts written
 * without spaces, each character counts as a word.
 */
export function wordsOf(text: string): string[] {
  const plain = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\d),(?=\d{3}\b)/g, "")
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu, " $& ");
  return plain.match(/\d+(?:\.\d+)?|[\p{L}\p{M}]+/gu) ?? [];
}

const joined = (words: string[]) => ` ${words.join(" ")} `;
const spaced = (text: string) => joined(wordsOf(text));
const sentencesOf = (text: string) => text.split(/[.!?;]\s|[。\n]/).map(wordsOf);

function runsOf(words: string[], length: number): string[] {
  const count = Math.max(0, words.length - length + 1);
  return Array.from({ length: count }, (_, start) => joined(words.slice(start, start + length)));
}

function passagesOf(text: string): string[] {
  const lengths = Array.from(
    { length: PASSAGE_WORDS - MIN_SENTENCE_WORDS + 1 },
    (_, extra) => MIN_SENTENCE_WORDS + extra,
  );
  return sentencesOf(text).flatMap((words) => lengths.flatMap((length) => runsOf(words, length)));
}
