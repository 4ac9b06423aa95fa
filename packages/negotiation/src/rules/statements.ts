// Checks a brief against what the principal really said. A deal review may take facts only from the
// principal's own words, and may not copy words about one deal into another's brief.
import type { BriefContent, Message, Question, Topic, Value } from "../model.ts";
import { ownValue } from "./limits.ts";

/**
 * Matching this many consecutive words counts as copying, as does matching a whole sentence of at
 * least `MIN_SENTENCE_WORDS`.
 */
const PASSAGE_WORDS = 6;
const MIN_SENTENCE_WORDS = 3;

/** Words that begin with the same letters, up to this many, name the same fact. */
const STEM_LENGTH = 4;

interface Statement {
  topic: Topic;
  text: string;
  /** The text, normalised by `spaced`. */
  words: string;
  /** The question that it was given in answer to. */
  answers?: Question;
}

export class PrincipalStatements {
  /** Everything that was said on each topic, normalised by `wordsOf`. */
  readonly #said = new Map<Topic, string>();
  readonly #statements: Statement[] = [];
  /** The questions that were asked and never answered. */
  readonly #unanswered: Question[];
  /** The passages that were said about one particular opportunity. */
  readonly #dealSpecific = new Set<string>();
  readonly #intent: string;

  constructor(
    { conversation, questions }: { conversation: Message[]; questions: Question[] },
    intent: string,
  ) {
    const asked = new Map<string | null, Question>(questions.map((one) => [one.id, one]));
    this.#unanswered = questions.filter(({ state }) => state !== "answered");
    this.#intent = spaced(intent);
    for (const { author, kind, opportunity, text, question } of conversation) {
      if (author !== "principal" || (kind !== "message" && kind !== "answer")) continue;
      this.#said.set(opportunity, `${this.#said.get(opportunity) ?? ""}${spaced(text)}\n`);
      this.#statements.push({
        topic: opportunity,
        text,
        words: spaced(text),
        answers: asked.get(question),
      });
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
    const said = [
      { topic, text: ceiling.text, words: spaced(ceiling.text) },
      ...this.#statements.filter((one) => one.topic === null || one.topic === topic),
    ];
    for (const [name, value] of Object.entries(next.facts)) {
      const fault =
        ownValue(ceiling.facts, name) === value ? null : this.#factFault(name, value, said, topic);
      if (fault) return fault;
    }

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

  /**
   * A fact comes from the answer to a question about it. It may come from other words only if it
   * has not been asked for, and those words name it or give a number.
   */
  #factFault(name: string, value: Value, said: Statement[], topic: Topic): string | null {
    const text = String(value);
    const passage = wordsOf(text).length > 0 ? spaced(text) : null;
    const sources = said.filter(
      (one) => one.text === text || (passage && one.words.includes(passage)),
    );
    if (sources.length === 0)
      return `The fact "${name}" is not in the principal's own words; quote them, or ask.`;
    if (sources.some(({ answers }) => answers && (answers.fact ?? name) === name)) return null;
    const asked = this.#unanswered.findLast(
      ({ fact, opportunity }) => fact === name && (opportunity === null || opportunity === topic),
    );
    if (asked)
      return `The fact "${name}" was asked for, and a message is not an answer; wait, or ask again.`;
    const stems = wordsOf(name).map((word) => ` ${word.slice(0, STEM_LENGTH)}`);
    const isNamed = sources.some(({ words }) => stems.some((stem) => words.includes(stem)));
    return isNamed || typeof value === "number"
      ? null
      : `The principal's own words do not say that this is "${name}"; ask them.`;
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
