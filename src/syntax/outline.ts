// Describes a source file in the same terms for every language: its functions, calls, tests and so
// on.
import { go } from "./languages/go.ts";
import { java } from "./languages/java.ts";
import { javascript } from "./languages/javascript.ts";
import { python } from "./languages/python.ts";
import { ruby } from "./languages/ruby.ts";
import { rust } from "./languages/rust.ts";
import { shell } from "./languages/shell.ts";
import { all, type LanguageReader, mark, spanOf, unquoted } from "./nodes.ts";
import { type Language, type Node, withTree } from "./parser.ts";
import { testsOf } from "./tests.ts";

/** A range of a file: its offsets into the text, and its lines counted from 1. */
export interface Span {
  start: number;
  end: number;
  line: number;
  endLine: number;
}

export type Mark = Span & { text: string };

/** A call, a macro or a `new`. `callee` is as written, without spacing: `a.b`, `assert_eq!`. */
export type Call = Span & { callee: string; arguments: Span[] };

/** A function that has a name. Its span includes its decorators and attributes. */
export interface NamedFunction extends Span {
  name: string;
  /** The class, type or object that the function is a method of. */
  owner: string | null;
  isPublic: boolean;
  /** Whether the function is inside another function. */
  isNested: boolean;
  parameters: string[];
  /** The function's body, with its braces in a language that has them. */
  body: Span;
  bodyIsExpression: boolean;
}

export interface Test extends Span {
  name: string;
  /** The test's name after those of the suites and tests around it, joined by ` > `. */
  fullName: string;
  body: Span;
  skipped: boolean;
  /** What switches the test off, such as `@Disabled` or `an early return`. */
  skips: string[];
}

/** What a source file contains. Each list is in the order of the text. */
export interface Outline {
  language: Language;
  /** What the grammar could not parse. */
  errors: Span[];
  comments: Mark[];
  /** A string's `value` has no quotes. A number's is as written, without its sign. */
  literals: (Span & { kind: "string" | "number"; value: string; isDoc: boolean })[];
  /** `names` are those that the import binds in this file. */
  imports: (Span & { module: string; names: string[] })[];
  functions: NamedFunction[];
  /** Top-level classes, types, constants and exports. */
  declarations: (Span & { name: string; isPublic: boolean })[];
  calls: Call[];
  tests: Test[];
  /** Groups of tests: a `describe`, a class or a module. */
  suites: (Span & { name: string; fullName: string })[];
  /** Functions that a runner calls before tests, such as `setUp` and `TestMain`. */
  setups: Span[];
  /** What can keep other tests from running, such as `it.only` or a call to exit. */
  silencers: Mark[];
  assertions: Span[];
  /** Code that is compiled only for tests, such as Rust's `#[cfg(test)]` modules. */
  testOnly: Span[];
}

const READERS: Record<Language, LanguageReader> = {
  javascript,
  python,
  go,
  rust,
  java,
  ruby,
  shell,
};

const MAX_CACHED_CHARACTERS = 4 * 2 ** 20;
const cache = new Map<string, Promise<Outline | null>>();
let cachedCharacters = 0;

/**
 * Parses a file into its outline. Null for an unsupported language, or a file over the parser's
 * limits. The result is cached, so callers must not change it.
 */
export function outlineOf(path: string, text: string): Promise<Outline | null> {
  const key = `${path}\0${text}`;
  const known = cache.get(key);
  if (known) return known;
  cachedCharacters += key.length;
  if (cachedCharacters > MAX_CACHED_CHARACTERS) {
    cache.clear();
    cachedCharacters = key.length;
  }
  const outline = withTree(path, text, (root, language) => read(root, language, text));
  cache.set(key, outline);
  return outline;
}

function read(root: Node, language: Language, text: string): Outline {
  const reader = READERS[language];
  const reading = reader.read(root, text);
  for (const spans of Object.values(reading) as Span[][])
    spans.sort((a, b) => a.start - b.start || b.end - a.end);
  const { blocks: _blocks, skips: _skips, testOnly = [], ...found } = reading;
  return {
    language,
    errors: errorsIn(root),
    comments: all(root, ...reader.comments).map((node) => mark(node)),
    literals: all(root, ...reader.strings, ...reader.numbers).map((node) =>
      reader.numbers.includes(node.type)
        ? { ...spanOf(node), kind: "number", value: node.text, isDoc: false }
        : {
            ...spanOf(node),
            kind: "string",
            value: unquoted(node.text),
            isDoc: reader.isDoc?.(node) ?? false,
          },
    ),
    ...found,
    ...testsOf(root, reader, reading),
    testOnly,
  };
}

function errorsIn(node: Node): Span[] {
  if (node.isError || node.isMissing) return [spanOf(node)];
  return node.hasError ? node.children.flatMap(errorsIn) : [];
}
