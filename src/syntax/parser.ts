// Parses source files with tree-sitter. The runtime and each grammar are loaded on first use.
import { readFile } from "node:fs/promises";
import path from "node:path/posix";
import type { Node, Parser } from "web-tree-sitter";
import GRAMMARS from "./grammars.json" with { type: "json" };
import { withoutLazy } from "./languages/python.ts";
import { batsAsBash } from "./languages/shell.ts";
import { wasmPath } from "./wasm.ts";

export type { Node };

/** TypeScript and TSX count as `javascript`. */
export type Language = "javascript" | "python" | "go" | "rust" | "java" | "ruby" | "shell";

const MAX_CHARACTERS = 2 ** 20;
const MAX_DEPTH = 400;
/** Recovering from errors can take quadratic time. Real files of the largest size take seconds. */
const MAX_PARSE_MS = 20_000;

/** These turn syntax that a grammar lacks into syntax that it has, and keep every offset. */
const SOURCE_PREPROCESSORS: Record<string, (text: string) => string> = {
  bash: batsAsBash,
  python: withoutLazy,
};

let runtime: ReturnType<typeof loadRuntime> | undefined;
const parsers = new Map<string, Promise<Parser>>();

const grammarOf = (file: string) =>
  Object.entries(GRAMMARS).find(([, { extensions }]) => extensions.includes(path.extname(file)));

/** The language that a file is parsed as, if any. Loads nothing. */
export const parsedLanguageOf = (file: string) =>
  grammarOf(file)?.[1].language as Language | undefined;

/**
 * Parses `text` and calls `read` with its tree. The tree is freed afterwards, so `read` must be
 * synchronous and return no node. Null for another language, or a file over the limits above.
 */
export async function withTree<T>(
  file: string,
  text: string,
  read: (root: Node, language: Language) => T,
): Promise<T | null> {
  const [name, grammar] = grammarOf(file) ?? [];
  if (!name || !grammar || text.length > MAX_CHARACTERS) return null;
  if (!parsers.has(name)) parsers.set(name, loadParser(name));
  const parser = await (parsers.get(name) as Promise<Parser>);

  // CPU time, so that neither a suspension nor a busy machine makes a file unparsable.
  const began = process.cpuUsage();
  const tree = parser.parse(SOURCE_PREPROCESSORS[name]?.(text) ?? text, null, {
    progressCallback: () => process.cpuUsage(began).user / 1000 > MAX_PARSE_MS,
  });
  try {
    if (!tree || isDeeperThan(tree.rootNode, MAX_DEPTH)) return null;
    return read(tree.rootNode, grammar.language as Language);
  } finally {
    tree?.delete();
    parser.reset();
  }
}

const isDeeperThan = (node: Node, depth: number): boolean =>
  node.descendantCount > depth &&
  (depth === 0 || node.namedChildren.some((child) => isDeeperThan(child, depth - 1)));

async function loadRuntime() {
  const treeSitter = await import("web-tree-sitter");
  await treeSitter.Parser.init({
    locateFile: () => wasmPath("web-tree-sitter/web-tree-sitter.wasm"),
  });
  return treeSitter;
}

async function loadParser(name: string): Promise<Parser> {
  runtime ??= loadRuntime();
  const { Parser, Language } = await runtime;
  const wasm = await readFile(wasmPath(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`));
  return new Parser().setLanguage(await Language.load(wasm));
}
