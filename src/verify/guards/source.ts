// Just enough lexing to tell code from comments and strings. Offsets are kept, so that a match in
// one view is valid in all.
import type { Language } from "./layout.ts";

export interface LexedSource {
  text: string;
  /** With comments blanked. */
  code: string;
  /** With comments, and the insides of strings, blanked. */
  bare: string;
  /** The offset just after the bracket that closes the one at `open`. */
  close(open: number): number;
}

// Every pattern also matches when its closing mark is missing, so that no text is scanned twice.
const SLASHES = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const HASH = /#.*/;
const TRIPLE = /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)/;
const QUOTED = /"(?:[^"\\\n]|\\[\s\S])*"?|'(?:[^'\\\n]|\\[\s\S])*'?/;
const TEMPLATE = /`(?:[^`\\]|\\[\s\S])*`?/;
const REGEX = /\/(?<=[(,=:[!&|?]\s?\/)(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.)*\]?)+\/?/;
const RUST_STRING =
  /\bb?r(?<hashes>#*)"[\s\S]*?(?:"\k<hashes>|$)|"(?:[^"\\]|\\[\s\S])*"?|'(?:[^'\\\n]|\\.[^'\n]{0,8})'/;
const HEREDOC = /<<[~-]?['"]?(?<tag>[A-Z_]+)['"]?$(?:\n.*)*?(?:\n[ \t]*\k<tag>$|(?![\s\S]))/;

const lexer = (comment: RegExp, strings: RegExp[], flags = "g") =>
  new RegExp(`(${comment.source})|${strings.map((string) => string.source).join("|")}`, flags);

const LEXERS: Record<Language, RegExp> = {
  javascript: lexer(SLASHES, [QUOTED, TEMPLATE, REGEX]),
  python: lexer(HASH, [TRIPLE, QUOTED]),
  go: lexer(SLASHES, [QUOTED, /`[^`]*`?/]),
  rust: lexer(SLASHES, [RUST_STRING]),
  java: lexer(SLASHES, [TRIPLE, QUOTED]),
  ruby: lexer(/#.*|^=begin[\s\S]*?(?:^=end|(?![\s\S]))|^__END__$[\s\S]*/, [HEREDOC, QUOTED], "gm"),
  shell: lexer(/(?<!\S)#.*/, [QUOTED]),
};

export const blank = (text: string) => text.replace(/[^\n]/g, " ");

export function lex(text: string, language: Language): LexedSource {
  const code = text.replace(LEXERS[language], (token, comment) => (comment ? blank(token) : token));
  const bare = text.replace(LEXERS[language], (token, comment) =>
    comment || token.length < 2 ? blank(token) : `"${blank(token.slice(1, -1))}"`,
  );
  const closings = new Map<number, number>();
  const open: number[] = [];
  for (const { 0: bracket, index } of bare.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) open.push(index);
    else closings.set(open.pop() ?? -1, index + 1);
  }
  return { text, code, bare, close: (at) => closings.get(at) ?? at + 1 };
}

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf("\n", at);
  return end < 0 ? text.length : end;
}

/** Where the logical line at `at` ends: brackets and strings may carry it over line breaks. */
export function statementEnd({ bare, close }: LexedSource, at: number): number {
  let end = at;
  while (end < bare.length && bare[end] !== "\n") {
    if ("([{".includes(bare.charAt(end))) end = close(end);
    else if (bare[end] === '"') end = bare.indexOf('"', end + 1) + 1 || bare.length;
    else end++;
  }
  return end;
}

/**
 * Where the block ends whose header starts the line at `at`, going by indentation. Ruby's `end` is
 * part of it.
 */
export function indentedEnd(source: LexedSource, at: number): number {
  const margin = /[ \t]*/y;
  const indentAt = (start: number) => {
    margin.lastIndex = start;
    return margin.exec(source.bare)?.[0].length ?? 0;
  };
  const indent = indentAt(at);
  let end = statementEnd(source, at);
  for (let start = end + 1; start < source.bare.length; ) {
    const next = statementEnd(source, start);
    const line = source.bare.slice(start, next).trim();
    if (line && indentAt(start) <= indent)
      return line === "end" && indentAt(start) === indent ? next : end;
    if (line) end = next;
    start = next + 1;
  }
  return end;
}

/**
 * Words and signs, without what a formatter changes: spacing, kinds of quote, brackets, commas and
 * semicolons.
 */
export function tokens(code: string): string[] {
  return code.match(/[\p{L}\p{N}_$]+|[^\s"'`,;(){}]/gu) ?? [];
}

export function isSubsequence<T>(few: T[], many: T[], same = (a: T, b: T) => a === b): boolean {
  let found = 0;
  for (const item of many) if (found < few.length && same(few[found] as T, item)) found++;
  return found === few.length;
}
