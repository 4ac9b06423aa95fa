// The principal's own words. A review may take facts from them, and may not carry them from one deal to another.
import type { BriefContent, Message } from "../model.ts";
import { own } from "./limits.ts";

/** In words: any run this long is borrowed, and so is a whole sentence down to the shorter length. */
const RUN = 6;
const SHORTEST = 3;

type Scope = string | null;

export class Heard {
  /** For each scope, everything said about it, as `wordsOf` gives it. */
  readonly #said = new Map<Scope, string>();
  readonly #verbatim = new Set<string>();
  /** Passages that were said about some one opportunity. */
  readonly #confided = new Set<string>();
  readonly #intent: string;

  constructor(conversation: Message[], intent: string) {
    this.#intent = spaced(intent);
    for (const { author, kind, opportunity, text } of conversation) {
      if (author !== "principal" || (kind !== "message" && kind !== "answer")) continue;
      this.#said.set(opportunity, `${this.#said.get(opportunity) ?? ""}${spaced(text)}\n`);
      this.#verbatim.add(`${opportunity} ${text}`);
      for (const words of opportunity === null ? [] : sentencesOf(text))
        if (words.length >= SHORTEST)
          for (const run of runsOf(words, Math.min(RUN, words.length))) this.#confided.add(run);
    }
  }

  fault(next: BriefContent, ceiling: BriefContent, scope: Scope): string | null {
    const sources = [spaced(ceiling.text), this.#said.get(null) ?? "", this.#said.get(scope) ?? ""];
    const isKnown = (passage: string) => sources.some((source) => source.includes(passage));
    const isSaid = (text: string) =>
      [null, scope].some((about) => this.#verbatim.has(`${about} ${text}`)) ||
      (wordsOf(text).length > 0 && isKnown(spaced(text)));

    const invented = Object.entries(next.facts).find(
      ([name, value]) => own(ceiling.facts, name) !== value && !isSaid(String(value)),
    );
    if (invented)
      return `The fact "${invented[0]}" is not in the principal's own words; quote them, or ask.`;

    const borrowed = (
      this.#confided.size > 0 && next.text !== ceiling.text ? passagesOf(next.text) : []
    ).find(
      (passage) =>
        this.#confided.has(passage) && !isKnown(passage) && !this.#intent.includes(passage),
    );
    return borrowed
      ? `"${borrowed.trim()}" was said about one counterpart; keep it to that deal's brief.`
      : null;
  }
}

/** Whole words, so that 400 is not found in 4000. In scripts with no spaces, each character counts as one. */
function wordsOf(text: string): string[] {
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
  const lengths = Array.from({ length: RUN - SHORTEST + 1 }, (_, extra) => SHORTEST + extra);
  return sentencesOf(text).flatMap((words) => lengths.flatMap((length) => runsOf(words, length)));
}
