// Finds the tests that may exercise a changed source file, and the values written in them.
import path from "node:path/posix";
import { outlineOf } from "../../syntax/outline.ts";
import { testRole } from "../guards/layout.ts";
import { isTestCode, type KeptFile, moduleName, usesName } from "./code.ts";
import type { Literal } from "./fixed-answers.ts";
import type { RuleInput } from "./rule.ts";

/** How many test files are read for one source file. Those named like it or beside it go first. */
const MAX_TEST_FILES = 20;
const MAX_SEARCHED_NAMES = 50;

export interface TestValues {
  path: string;
  lines: string[];
  values: TestValue[];
  /** The titles of the tests, which are strings but no data. */
  names: string[];
}

export interface TestValue extends Literal {
  /** The change itself wrote this value. */
  isNew: boolean;
}

/**
 * The tests in `file` itself, and the test files that name its module or any of `functions`,
 * whether or not the change touches them.
 */
export async function relatedTests(
  change: RuleInput,
  file: KeptFile,
  functions: string[],
): Promise<TestValues[]> {
  const module = moduleName(file.path);
  const names = [...new Set([module, ...functions])].filter(Boolean).slice(0, MAX_SEARCHED_NAMES);
  const extension = file.after.language === "javascript" ? ".*[jt]s*" : path.extname(file.path);
  const found = await change.search(names, [`*test*${extension}`, `*spec*${extension}`]);
  const closeness = (test: string) =>
    2 * Number(moduleName(test) === module) +
    Number(path.dirname(test) === path.dirname(file.path));
  // A script that the step's own check runs is a test, whatever its name.
  const commands = change.request.match(/`accept: [^`]+`/g)?.join(" ") ?? "";
  const scripts = (commands.match(/(?<![\w./-])[\w./-]+\.([cm]?[jt]s|py|rb)\b/g) ?? [])
    .map((script) => path.normalize(script))
    .filter((script) => !script.startsWith("..") && !path.isAbsolute(script))
    .filter((script) => !change.files.some((each) => each.path === script));
  const closest = found
    .filter((test) => testRole(test) === "test")
    .sort((a, b) => closeness(b) - closeness(a))
    .slice(0, MAX_TEST_FILES);

  const inline = valuesOf(change, file.path, file.after.text, await inlineLiterals(file));
  const tests: TestValues[] = [{ ...inline, names: [] }];
  for (const test of new Set([...closest, ...scripts])) {
    const text = (await change.read(test)) ?? "";
    if (!names.some((name) => usesName(text, name))) continue;
    const outline = await outlineOf(test, text);
    const titles = outline?.tests.map(({ name }) => name) ?? [];
    tests.push({ ...valuesOf(change, test, text, outline?.literals ?? []), names: titles });
  }
  return tests;
}

/** The literals of a source file's own tests: Rust's test modules and Python's doctests. */
async function inlineLiterals({ path, after }: KeptFile): Promise<Literal[]> {
  if (after.language !== "python" || !after.text.includes(">>> "))
    return after.literals.filter((literal) => isTestCode(after, literal));
  const isPrompt = (line = "") => /^\s*>>> /.test(line);
  const examples = after.text
    .split("\n")
    .map((line, index, lines) =>
      isPrompt(line) || isPrompt(lines[index - 1]) ? line.replace(/^\s*(>>> )?|"""/g, "") : "",
    );
  return (await outlineOf(path, examples.join("\n")))?.literals ?? [];
}

function valuesOf(change: RuleInput, path: string, text: string, literals: Literal[]) {
  const added = change.files.find((file) => file.path === path)?.addedLines;
  const values = literals.map((literal) => ({ ...literal, isNew: !!added?.has(literal.line) }));
  return { path, lines: text.split("\n"), values };
}
