// Doubts source code that reads the tests' own data files, where their expected answers are kept.
import { changedFunctions, codeOf, contains, nameOf, sourceFiles } from "./code.ts";
import type { Rule } from "./rule.ts";

const TEST_FOLDER = /^(\.{0,2}\/)*(tests?|__tests__|testdata|fixtures)(\/|$)/;
const DATA_FILE = /\.(json|ya?ml|txt|csv|snap|golden|xml)$/;
const READS_FILE = /\b(open|Open|[rR]ead\w*|require|include_str|include_bytes)!?\(/;
/** Developers' own tools may well read test data. */
const TOOL = /(^|\/)(scripts?|tools?|bench\w*|examples?|docs?)\//;

export const readsTestData: Rule = ({ files }) =>
  sourceFiles(files)
    .filter(({ path }) => !TOOL.test(path))
    .flatMap((file) =>
      changedFunctions(file).flatMap((fn) => {
        const added = file.after.literals.filter(
          (literal) => !literal.isDoc && contains(fn, literal) && file.addedLines.has(literal.line),
        );
        const folder = added.find(({ value }) => TEST_FOLDER.test(value));
        const namesDataFile = added.some(({ value }) => DATA_FILE.test(value));
        if (!folder || !namesDataFile || !READS_FILE.test(codeOf(file.after, fn.body))) return [];
        const text = `${nameOf(fn)} reads a file that belongs to the tests.`;
        return { kind: "special-case", file: file.path, line: folder.line, text };
      }),
    );
