// Some files, such as manifests, mix test settings with other content. Only those parts of them are
// guarded. This file defines a part, and how to put one back.
import type { Language } from "../layout.ts";

/** A section of a file that decides how tests run, such as the `test` script in package.json. */
export interface Part {
  /**
   * Identifies the part across versions of the file. Parts that share a key are compared as one.
   */
  key: string;
  /** The part's text, normalised for comparing. */
  text: string;
  /**
   * What adding this part does. An `override` alters something that a check already runs,
   * `settings` affect any existing tests, and an `addition` affects nothing that exists.
   */
  whenNew: "override" | "settings" | "addition";
}

export interface FileFormat {
  /** The language of the tests that this format's `settings` parts affect. */
  language?: Language;
  /**
   * Finds the guarded parts. `reached` names the scripts, targets and variables that checks use.
   */
  parts(text: string, reached: Set<string>): Part[] | Promise<Part[]>;
  /**
   * Returns `current` with the parts named by `keys` as they are in `original`. Null if that is
   * impossible, so that the whole file must be put back.
   */
  restore(
    current: string,
    original: string,
    keys: Set<string>,
    reached: Set<string>,
  ): string | null | Promise<string | null>;
}

export interface TextPart extends Part {
  start: number;
  end: number;
  /**
   * If the part was deleted, the text after which to insert it again, such as a table header.
   * Undefined means at the end of the file, and null means that the place is unknown.
   */
  after?: string | null;
}

/**
 * Builds a format whose parts are ranges of text, so that putting them back changes no other byte.
 */
export function spanFormat(
  language: Language | undefined,
  parts: (text: string, reached: Set<string>) => TextPart[] | Promise<TextPart[]>,
): FileFormat {
  return {
    language,
    parts,
    async restore(current, original, keys, reached) {
      const wanted = byKey((await parts(original, reached)).filter(({ key }) => keys.has(key)));
      const textOf = (span?: TextPart) => (span ? original.slice(span.start, span.end) : "");
      let [result, at] = ["", 0];
      for (const span of (await parts(current, reached)).filter(({ key }) => keys.has(key))) {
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

/** Stands for the parts of a file that cannot be parsed, so that all of it is guarded. */
export const wholeFile = (text: string): TextPart[] => [
  { key: "file", start: 0, end: text.length, text, after: null, whenNew: "override" },
];

export function byKey<T extends Part>(parts: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const part of parts) {
    if (!groups.get(part.key)?.push(part)) groups.set(part.key, [part]);
  }
  return groups;
}

/** Removes blank lines and trailing white space, so that they do not count as edits. */
export function tidy(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join("\n");
}
