// Reads TOML files, with errors that name the line and the likely mistake.

import { parse, TomlError } from "smol-toml";
import { UserError } from "../errors.ts";
import { DataTooLarge, parseBounded } from "../text/data.ts";
import { readTextFile } from "../text/read.ts";

const MAX_BYTES = 2 ** 20;

/** Common mistakes from pasting or from editors that make a TOML line invalid, often invisibly. */
const COMMON_MISTAKES: [RegExp, advice: string][] = [
  [/\r/, "save the file with LF or CRLF line endings"],
  [/^\s*```/, "remove the Markdown fence"],
  [/[^\S \t]/, "replace the line's non-breaking or other special spaces with plain ones"],
];

export type KeyPath = (string | number)[];

/** `shownAs` is the file's name in errors. */
export function readToml(
  file: string,
  shownAs = file,
): { text: string; values: Record<string, unknown> } {
  const text = readTextFile(file, MAX_BYTES, shownAs);
  return { text, values: parseToml(text, shownAs) };
}

export function parseToml(text: string, shownAs: string): Record<string, unknown> {
  try {
    return parseBounded(text, parse);
  } catch (error) {
    if (error instanceof DataTooLarge)
      throw new UserError(`${shownAs} ${error.excess}; simplify it.`, { cause: error });
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    const line = text.split(/\r?\n/)[error.line - 1] ?? "";
    const advice =
      COMMON_MISTAKES.find(([mistake]) => mistake.test(line))?.[1] ??
      'write key = value, with text in "straight quotes"';
    throw new UserError(`${shownAs}:${error.line}: this is not valid TOML (${cause}); ${advice}.`, {
      cause: error,
    });
  }
}

const MAX_DEPTH = 4;
const STRING_OR_COMMENT =
  /"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*/gs;
const KEY = /"(?:\\.|[^"\\])*"|'[^']*'|[\w-]/.source;
const HEADER_OR_KEY = new RegExp(`^(?:\\[\\[?((?:${KEY}|[ \\t.])+)\\]|((?:${KEY}|[ \\t.])+)=)`);

/**
 * Returns a function that finds the line on which a key, or its nearest parent, is set. The TOML
 * parser keeps no positions. `text` must be valid TOML.
 */
export function lineFinder(text: string): (path: KeyPath) => number {
  const lines = new Map<string, number>();
  const code = text.replace(STRING_OR_COMMENT, (token) =>
    token.includes("\n") ? token.replace(/[^\n]+/g, "") : token,
  );
  let table: string[] = [];
  for (const [index, line] of code.split("\n").entries()) {
    const [, header, key] = HEADER_OR_KEY.exec(line.trim()) ?? [];
    if (header) table = keysOf(header).slice(0, MAX_DEPTH);
    const path = key ? [...table, ...keysOf(key)] : table;
    for (let depth = Math.min(path.length, MAX_DEPTH); depth > 0; depth--) {
      const name = path.slice(0, depth).join("\0");
      if (!lines.has(name)) lines.set(name, index + 1);
    }
  }
  const find = (path: KeyPath): number =>
    lines.get(path.join("\0")) ?? (path.length ? find(path.slice(0, -1)) : 1);
  return find;
}

function keysOf(dotted: string): string[] {
  return (dotted.match(/"(?:\\.|[^"\\])*"|'[^']*'|[\w-]+/g) ?? []).map((key) =>
    key.replace(/^["']|["']$/g, ""),
  );
}
