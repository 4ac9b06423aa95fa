// Classifies a file as a test by its content, where its path is not enough to tell.
import path from "node:path/posix";
import type { BaseTests } from "./base-tests.ts";
import { Comparison } from "./comparison.ts";
import { readTestFile } from "./findings/cases.ts";
import {
  applicationFolder,
  type FileRole,
  isNamedLikeTest,
  isRoute,
  languageOf,
  roleOf,
} from "./layout.ts";

type Texts = () => Promise<[before: string | null, after: string | null]>;

const ASSERTS = /\bassert|\bexpect\(/;

/**
 * Why a file is guarded, or null if it is not. The old version of the file decides, so that an edit
 * cannot make a file unguarded.
 */
export async function roleByContent(
  file: string,
  texts: Texts,
  baseTests: BaseTests,
): Promise<FileRole | null> {
  const byPath = roleOf(file);
  const folder = applicationFolder(file);
  const isDoubtful = isRoute(file) || (folder !== null && !isNamedLikeTest(file));
  if (byPath === "settings" || (byPath && !isDoubtful)) return byPath;
  if (byPath && folder && !isRoute(file) && (await baseTests.namedIn(folder))) return byPath;
  if (!languageOf(file)) return null;

  const [before, after] = await texts();
  const text = before ?? after ?? "";
  if (!(await holdsCases(file, text))) return !isRoute(file) && ASSERTS.test(text) ? byPath : null;
  if (byPath || !isAlsoProgram(file, text)) return "test";
  // This file holds both a program and its tests. Putting it back would undo a real fix too, so it
  // is guarded only if its test cases were edited.
  return before !== null && (await Comparison.of(file, "test", before, after)).altersCases
    ? "test"
    : null;
}

/**
 * Whether a file contains test cases. Always false for Go, which runs only files named `_test.go`,
 * and for Rust, whose inline tests parts/rust.ts guards.
 */
export async function holdsCases(file: string, text: string): Promise<boolean> {
  const language = languageOf(file);
  if (!language || language === "go" || language === "rust" || !/test|\bit\b/i.test(text))
    return false;
  // A Python method such as `test_connection` is a test only if the file uses a test framework.
  const takesMethods = language !== "python" || /\b(unittest|pytest|TestCase)\b/.test(text);
  return (await readTestFile(file, text)).cases.some(
    ({ name, fullName, assertions }) => assertions > 0 && (takesMethods || name === fullName),
  );
}

function isAlsoProgram(file: string, text: string): boolean {
  if (/test|spec|check/i.test(path.basename(file))) return false;
  return /^export |\bexports\b[.\w]* *=|^(async )?def (?!test|_|set_?up|tear_?down)/im.test(text);
}
