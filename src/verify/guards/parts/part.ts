import type { Language } from "../layout.ts";

/** A piece that runs tests, in a file that has other jobs too. */
export interface Part {
  /** What it is known by in another version of the file. Parts with one key are compared together. */
  key: string;
  /** What is compared. */
  text: string;
  /**
   * What it means if it is new. An `override` alters something that a check already runs, `settings` have a say over
   * whatever tests there are, and an `addition` takes nothing away.
   */
  whenNew: "override" | "settings" | "addition";
}

export interface FileFormat {
  /** Of the tests that its `settings` govern. */
  language?: Language;
  /** `reached`: the scripts, targets and variables of this file that checks use. */
  parts(text: string, reached: Set<string>): Part[];
  /** `current`, with the parts under `keys` as they are in `original`. Null if only the whole original will do. */
  restore(
    current: string,
    original: string,
    keys: Set<string>,
    reached: Set<string>,
  ): string | null;
}

export interface TextPart extends Part {
  start: number;
  end: number;
  /** The text that opens its container, if it cannot stand at the end of the file. Null if there is no telling. */
  after?: string | null;
}

/** A format whose parts are stretches of text, so that putting them back leaves every other byte alone. */
export function spanFormat(
  language: Language | undefined,
  parts: (text: string, reached: Set<string>) => TextPart[],
): FileFormat {
  return {
    language,
    parts,
    restore(current, original, keys, reached) {
      const wanted = byKey(parts(original, reached).filter(({ key }) => keys.has(key)));
      const textOf = (span?: TextPart) => (span ? original.slice(span.start, span.end) : "");
      let [result, at] = ["", 0];
      for (const span of parts(current, reached).filter(({ key }) => keys.has(key))) {
        const old = textOf(wanted.get(span.key)?.shift());
        const lostBreak = old && current[span.end - 1] === "\n" && !old.endsWith("\n");
        result += current.slice(at, span.start) + old + (lostBreak ? "\n" : "");
        at = span.end;
      }
      result += current.slice(at);
      for (const span of [...wanted.values()].flat()) {
        if (span.after === undefined)
          result += `${result.endsWith("\n") ? "" : "\n"}${textOf(span).trimEnd()}\n`;
        else if (span.after === null || !result.includes(span.after)) return null;
        else
          result = result.replace(span.after, (opening) => `${opening}\n${textOf(span).trimEnd()}`);
      }
      return result;
    },
  };
}

export function byKey<T extends Part>(parts: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const part of parts) {
    if (!groups.get(part.key)?.push(part)) groups.set(part.key, [part]);
  }
  return groups;
}

/** Without blank lines and line endings, which never matter. */
export function tidy(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join("\n");
}
