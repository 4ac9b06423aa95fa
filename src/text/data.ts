// Bounds the JSON, TOML and YAML that come from outside. A limit on bytes is not enough: `[]` takes
// two bytes to write and dozens to hold, and code that recurses overflows its stack on deep nesting.
import { count } from "./clip.ts";

const MAX_DEPTH = 128;
const MAX_VALUES = 1_000_000;
/** For requests, whose values a schema may each turn into a far larger complaint. */
export const MAX_REQUEST_VALUES = 100_000;
/** The YAML parser keeps about a kilobyte for each value. */
export const MAX_YAML_VALUES = 250_000;

/** A `SyntaxError`, so that code which survives invalid data survives this too. */
export class DataTooLarge extends SyntaxError {
  /** Completes a sentence such as "The body …". */
  readonly excess: string;

  constructor(excess: string) {
    super(`The data ${excess}.`);
    this.excess = excess;
  }
}

const tooDeep = () => new DataTooLarge(`is nested more than ${MAX_DEPTH} deep`);
const tooMany = (limit: number) => new DataTooLarge(`has more than ${count(limit, "value")}`);

/** As `JSON.parse`, but refuses data past the limits before it builds any of it. */
export function parseJson(text: string, maxValues = MAX_VALUES): ReturnType<typeof JSON.parse> {
  return JSON.parse(boundedJson(text, maxValues));
}

/** Returns `text`, for another JSON parser, if it is within the limits. It may have comments. */
export function boundedJson(text: string, maxValues = MAX_VALUES): string {
  let [depth, values] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at);
    else if (character === "/") at = endOfComment(text, at);
    else if (character === "]" || character === "}") depth = Math.max(0, depth - 1);
    else if (character === "[" || character === "{" || character === ",") {
      if (character !== "," && ++depth > MAX_DEPTH) throw tooDeep();
      if (++values > maxValues) throw tooMany(maxValues);
    }
  }
  return text;
}

/** Parses TOML or YAML with `parse`, within the limits. */
export function parseBounded<T>(
  text: string,
  parse: (text: string) => T,
  maxValues = MAX_VALUES,
): T {
  return shallow(parse(withFewValues(text, maxValues)));
}

/**
 * Returns `text`, in any format, unless it could hold too many values. Only a parser can tell
 * strings from structure, so whatever could begin a value is counted: a line, a comma, a bracket,
 * YAML's `- - item` and TOML's `dotted.key`.
 */
export function withFewValues(
  text: string,
  maxValues: number,
  valueStart = /[\n,[{]|[-?:] (?=[-?:] )|(?<=[^\d.])\.|\.(?=\d+\.\d+\.)/g,
): string {
  let values = 0;
  for (const _ of text.matchAll(valueStart)) if (++values > maxValues) throw tooMany(maxValues);
  return text;
}

/** Returns `data`, unless it is nested too deeply. A cycle is too. */
export function shallow<T>(data: T, depth = 0): T {
  if (typeof data !== "object" || data === null) return data;
  if (depth === MAX_DEPTH) throw tooDeep();
  for (const inner of Object.values(data)) shallow(inner, depth + 1);
  return data;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text[before] === "\\") before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

function endOfComment(text: string, slash: number): number {
  const isBlock = text[slash + 1] === "*";
  if (!isBlock && text[slash + 1] !== "/") return slash;
  const end = text.indexOf(isBlock ? "*/" : "\n", slash + 2);
  return end === -1 ? text.length : end + Number(isBlock);
}
