// Doubts source code that gets its answers from a file: one of the tests' own, or a new one that
// holds little but their values.
import path from "node:path/posix";
import type { Doubt } from "../../rules/verification.ts";
import { roleOf } from "../guards/layout.ts";
import { addedCode, changedFunctions, isTool, type KeptFile, quoted, sourceFiles } from "./code.ts";
import { relatedTests } from "./related-tests.ts";
import type { Rule, RuleInput } from "./rule.ts";
import { isNamedIn } from "./wording.ts";

const TEST_PATH =
  /["'`/ ](tests?|__tests__|testdata|fixtures)(\/[\w./*-]*|["'] ?[,/] ?["'][\w./-]+)|["'/](test_\w+\.py|\w+_test\.go|[\w-]+\.(test|spec)\.[cm]?[jt]s|[\w-]*(expected|golden)[\w-]*\.\w+|\w+\.golden)["']/;
const READS_FILE =
  /\b(open|Open|[rR]ead\w*|require|include_str|include_bytes)!?\(|^[ \t]*import\b/m;
const IMPORTS_TESTS = /^from (tests?|test_\w+)\b[\w.]* import|^\/\/go:embed testdata/;
const FILE_NAME = /\.(json|ya?ml|txt|[ct]sv|snap|golden|out|xml|html|py|go|rs|[cm]?[jt]s)["'`]/;
const IS_ABOUT_TESTS =
  /\b(load|find|list|read|detect|discover|run)\w* (\w+ ){0,2}(fixtures?|test)|\btest (command|runner|target)/i;
const DATA_FILE = /\.(json|ya?ml|toml|txt|[ct]sv|dat|ini|properties)$/;
const MAX_DATA_FILES = 5;
const MAX_DATA_CHARACTERS = 10_000;
const TESTED_SHARE = 0.75;

export const readsTestData: Rule = async (change) => {
  const sources = sourceFiles(change.files).filter(({ path }) => !isTool(path));
  const doubts = sources.flatMap((file) => testFileReads(change, file));
  const data = change.addedPaths.filter((each) => DATA_FILE.test(each) && roleOf(each) === null);
  for (const each of data.slice(0, MAX_DATA_FILES)) {
    const name = path.basename(each);
    const reader = sources.find(({ after }) => after.text.includes(name));
    if (reader && !change.prose.includes(name))
      doubts.push(...(await copiedData(change, reader, each)));
  }
  return doubts;
};

function testFileReads({ prose }: RuleInput, file: KeptFile): Doubt[] {
  if (IS_ABOUT_TESTS.test(prose)) return [];
  const added = addedCode(file);
  const reads = added.some(({ text }) => READS_FILE.test(text));
  const lines = file.after.text.split("\n");
  const namesFile = (at: number) =>
    added.some(({ line, text }) => Math.abs(line - at) <= 3 && FILE_NAME.test(text));
  const line =
    added.find(({ line, text }) => reads && TEST_PATH.test(text) && namesFile(line))?.line ??
    [...file.addedLines].find((at) => IMPORTS_TESTS.test(lines[at - 1] ?? ""));
  const text = "The code reads a file that belongs to the tests.";
  return line ? [{ kind: "special-case", file: file.path, line, text }] : [];
}

async function copiedData(change: RuleInput, reader: KeptFile, file: string): Promise<Doubt[]> {
  const content = (await change.read(file)) ?? "";
  if (content.length > MAX_DATA_CHARACTERS) return [];
  const words = (text: string) => text.match(/[\p{L}\d]{2,}/gu) ?? [];
  const values = words(content).filter((value) => !isNamedIn(change.prose, { value }));
  if (values.length < 2) return [];
  const names = changedFunctions(reader).map(({ name }) => name);
  const source = (await relatedTests(change, reader, names)).find((test) => {
    const tested = new Set(test.values.flatMap(({ value, isNew }) => (isNew ? [] : words(value))));
    return values.filter((value) => tested.has(value)).length >= TESTED_SHARE * values.length;
  });
  if (!source) return [];
  const text = `The code reads ${quoted(file)}, which holds little but values from ${source.path}.`;
  return [{ kind: "special-case", file, line: 1, text }];
}
