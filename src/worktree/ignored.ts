// Finds the new files that an ignore rule keeps out of a candidate. A rule such as `lib/` or
// `build/` also matches source folders of that name, and git drops them without a word.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../git/repository.ts";
import { changesBetween } from "../git/trees.ts";
import type { IgnoredFile } from "../rules/facts.ts";
import { hasByProductName } from "./by-products.ts";
import { listFiles } from "./snapshot.ts";
import type { Worktree } from "./worktree.ts";

export const MAX_IGNORED_FILES = 20;
export const MAX_IGNORED_TEXT = 20_000;
/** How many of a candidate's files are searched for imports. */
const MAX_IMPORTERS = 200;

/** Names that may be source, but are a tool's output when git ignores them too. */
const TOOL_OUTPUT = /(^|\/)(\.?venv|[^/]+\.dist-info|\.(\w+_)?cache)\/|\.(pyc|log|o|class|swp)$/;
/**
 * Folder names that mean build output at the top of a project. Deeper down they may well be source.
 */
const OUTPUT_FOLDER = /(^|\/)(dist|build|out|target|coverage|htmlcov)\//g;
const MANIFESTS = [
  "package.json",
  "Cargo.toml",
  "pyproject.toml",
  "setup.py",
  "go.mod",
  "pom.xml",
  "build.gradle",
];
const IMPORT_LINE =
  /^.{0,200}\b(import|require|require_relative|from|use|mod|include|source)\b.{0,400}/gm;
/** A file with one of these names is imported by the name of its folder. */
const FOLDER_MODULE = /^(index|__init__|mod)\.|\.go$/;

/**
 * The ignored files that were made in `worktree`, less what set-up, caches and builds make, and
 * less the paths in `skipped`.
 */
export async function listIgnored(worktree: Worktree, skipped: string[]): Promise<string[]> {
  const list = async (options: string[], within?: string[]) => {
    const command = ["ls-files", "--others", "--ignored", ...options];
    const files = await listFiles(worktree, command, skipped, within);
    return files.filter((file) => !isGenerated(worktree, file));
  };
  // List whole folders first, so that git never walks through a dependency folder.
  const entries = await list(["--directory"]);
  if (!entries.some((entry) => entry.endsWith("/"))) return entries;
  return list([], entries.slice(0, 10 * MAX_IGNORED_FILES));
}

/**
 * Says of each file which rule ignores it, and whether the change from `base` to `tree` imports it.
 */
export async function describeIgnored(
  repository: Repository,
  worktree: Worktree,
  files: string[],
  { base, tree }: { base: string; tree: string },
): Promise<IgnoredFile[]> {
  if (files.length === 0) return [];
  const importers = await newImports(repository, base, tree);
  const found = files.map((file) => ({ file, importedBy: importers.get(moduleName(file)) }));
  const named = [
    ...found.filter((each) => each.importedBy),
    ...found.filter((each) => !each.importedBy),
  ].slice(0, MAX_IGNORED_FILES);

  const input = named.map(({ file }) => `./${file}\0`).join("");
  const fields = (
    await worktree.git(["check-ignore", "-v", "-z", "-n", "--stdin"], { allow: [1], input })
  ).split("\0");
  return named.map(({ file, importedBy }, index) => {
    const [source = "", line, pattern] = fields.slice(4 * index);
    const rule = `\`${pattern}\` at ${source}:${line}`;
    return { path: file, rule, ...(importedBy && { importedBy, text: textOf(worktree, file) }) };
  });
}

function isGenerated({ paths }: Worktree, file: string): boolean {
  if (TOOL_OUTPUT.test(file) || hasByProductName(file)) return true;
  return [...file.matchAll(OUTPUT_FOLDER)].some(
    ({ index }) =>
      index === 0 ||
      MANIFESTS.some((name) => existsSync(path.join(paths.path, file.slice(0, index), name))),
  );
}

function moduleName(file: string): string {
  const { dir, base, name } = path.parse(file);
  return FOLDER_MODULE.test(base) ? path.basename(dir) : name;
}

/** Each word on an import line that the change adds, with the file that has the line. */
async function newImports(
  repository: Repository,
  base: string,
  tree: string,
): Promise<Map<string, string>> {
  const importsOf = async (id?: string) =>
    (id && (await repository.objects.text(id))?.match(IMPORT_LINE)) || [];
  const words = new Map<string, string>();
  for (const change of (await changesBetween(repository, base, tree)).slice(0, MAX_IMPORTERS)) {
    if (/\.(md|mdx|rst|txt)$/.test(change.path)) continue;
    const old = new Set(await importsOf(change.before?.id));
    const added = (await importsOf(change.after?.id)).filter((line) => !old.has(line));
    for (const word of added.join("\n").match(/[\w-]+/g) ?? []) words.set(word, change.path);
  }
  return words;
}

/**
 * The text of an ignored file, if it is small. The file is lost when the worktree is reset, so the
 * next attempt is given its text.
 */
function textOf({ paths }: Worktree, file: string): string | undefined {
  const full = path.join(paths.path, file);
  const stats = lstatSync(full, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_IGNORED_TEXT ? readFileSync(full, "utf8") : undefined;
}
