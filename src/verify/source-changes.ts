// Reads the files of a change once for all gates: their text, changed lines and syntax.
import { Memo } from "../git/memo.ts";
import type { Repository } from "../git/repository.ts";
import type { Change, Entry } from "../rules/verification.ts";
import { type Outline, outlineOf } from "../syntax/outline.ts";
import { parsedLanguageOf } from "../syntax/parser.ts";
import { isRegular } from "./guards/contents.ts";
import { isRoute, roleOf } from "./guards/layout.ts";

export interface FileText {
  /** The file's text, without a byte order mark. Empty unless `isText`. */
  text: string;
  /** False for a link, a submodule, a binary file, or a file too large to read. */
  isText: boolean;
  outline(): Promise<Outline | null>;
}

/** A run of changed lines, without context, numbered as in a unified diff. */
export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
}

export interface FileChange {
  path: string;
  /** What kind of file this is, judged by its path alone. */
  role: "source" | "test" | "fixture" | "settings" | "other";
  before: FileText | null;
  after: FileText | null;
  /** Line numbers in `after`, from 1. */
  addedLines: Set<number>;
  /** Line numbers in `before`, from 1. */
  removedLines: Set<number>;
  hunks: Hunk[];
}

/** Source code in languages that proctor does not parse. */
const OTHER_SOURCE =
  /\.(c|cc|cpp|cxx|h|hpp|cs|fs|m|swift|kt|scala|groovy|clj|php|pl|pm|lua|exs?|erl|hs|ml|dart|zig|jl|vue|svelte)$/;
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const MAX_CACHED_CHARACTERS = 16 * 2 ** 20;

const caches = new WeakMap<Repository, Memo<FileChange>>();

/** Reads each changed file. The results are cached, so callers must not change them. */
export async function readChanges(
  repository: Repository,
  changes: Change[],
): Promise<FileChange[]> {
  const cache =
    caches.get(repository) ??
    new Memo<FileChange>(
      MAX_CACHED_CHARACTERS,
      ({ before, after }) => 1000 + (before?.text.length ?? 0) + (after?.text.length ?? 0),
    );
  caches.set(repository, cache);
  const files: FileChange[] = [];
  for (const change of changes) {
    const key = JSON.stringify([change.path, change.before, change.after]);
    files.push(await cache.get(key, () => readChange(repository, change)));
  }
  return files;
}

async function readChange(repository: Repository, change: Change): Promise<FileChange> {
  const { path } = change;
  const [before, after] = await Promise.all([
    readFile(repository, path, change.before),
    readFile(repository, path, change.after),
  ]);
  const hunks =
    change.before && change.after && before?.text && after?.text
      ? await hunksBetween(repository, change.before, change.after)
      : wholeFile(lineCount(before?.text), lineCount(after?.text));
  const lines = (start: number, length: number) => Array.from({ length }, (_, at) => start + at);
  const isSource = parsedLanguageOf(path) !== undefined || OTHER_SOURCE.test(path);
  return {
    path,
    role: (isRoute(path) ? null : roleOf(path)) ?? (isSource ? "source" : "other"),
    before,
    after,
    addedLines: new Set(hunks.flatMap(({ newStart, newLines }) => lines(newStart, newLines))),
    removedLines: new Set(hunks.flatMap(({ oldStart, oldLines }) => lines(oldStart, oldLines))),
    hunks,
  };
}

async function readFile(
  { objects }: Repository,
  path: string,
  entry: Entry | null,
): Promise<FileText | null> {
  if (!entry) return null;
  const content = isRegular(entry) ? await objects.text(entry.id) : null;
  // Like git, take a file for binary if it has a NUL near its start.
  if (content === null || content.slice(0, 8000).includes("\0"))
    return { text: "", isText: false, outline: async () => null };
  const text = content.replace(/^\uFEFF/, "");
  return { text, isText: true, outline: () => outlineOf(path, text) };
}

const lineCount = (text = "") => (text ? text.replace(/\n$/, "").split("\n").length : 0);

const wholeFile = (oldLines: number, newLines: number): Hunk[] =>
  oldLines + newLines === 0
    ? []
    : [{ oldStart: Math.min(oldLines, 1), oldLines, newStart: Math.min(newLines, 1), newLines }];

async function hunksBetween({ git }: Repository, before: Entry, after: Entry): Promise<Hunk[]> {
  const patch = await git.text([
    ...["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--histogram"],
    ...["--unified=0", "--inter-hunk-context=0", before.id, after.id],
  ]);
  return patch.split("\n").flatMap((line) => {
    const [, oldStart, oldLines = 1, newStart, newLines = 1] = HUNK_HEADER.exec(line) ?? [];
    if (!oldStart) return [];
    return {
      oldStart: Number(oldStart),
      oldLines: Number(oldLines),
      newStart: Number(newStart),
      newLines: Number(newLines),
    };
  });
}
