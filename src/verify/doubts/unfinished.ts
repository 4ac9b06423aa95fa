// Doubts a change that leaves out something which the step spells out: a function with its
// signature, or an error that a new function is to throw.
import type { Doubt } from "../../rules/verification.ts";
import {
  changedFunctions,
  codeOf,
  earlierVersion,
  type KeptFile,
  keptFiles,
  nameOf,
  newTests,
  quoted,
  sourceFiles,
} from "./code.ts";
import type { Rule, RuleInput } from "./rule.ts";

const ASKS_TO_ADD = /^\W*(add|implement|write|create|provide|export)\b/i;
/** What follows one of these words in a sentence is a comparison, or is not wanted. */
const ASIDE =
  /\b(like|such as|as in|similar|instead|replac\w+|not|no|never|without|later|e\.g)\b.*/is;
const SIGNATURE = /(?<![\w.]|[a-z]::)([A-Za-z_]\w{2,})\((?!e?s\))[\w, ]*\)/g;
const ASKS_TO_THROW = /\b(throws?|raises?|panics?)\b(?! (the|it|its|a number|by|to)\b)/i;
const DEALS_WITH_ERRORS = /throw|raise|reject|panic|recover|err|exception|catch|except|fail/i;
const MAX_SEARCHED_NAMES = 10;

export const unfinished: Rule = async (change) => {
  const sentences = change.request
    .replace(/`[\w-]+: [^`]*`/g, "")
    .split(/[.;!?](?:\s|$)|\n/)
    .map((sentence) => sentence.replace(ASIDE, ""));
  const file = sourceFiles(change.files).find(({ addedLines }) => addedLines.size > 0);
  if (!file) return [];
  return [...(await missingFunctions(change, file, sentences)), ...missingError(change, sentences)];
};

async function missingFunctions(change: RuleInput, file: KeptFile, sentences: string[]) {
  // `to_csv` in the step is met by `toCsv`.
  const plain = (text: string) => text.replaceAll("_", "").toLowerCase();
  const written = keptFiles(change.files).map(({ after }) => plain(after.text));
  const names = sentences
    .filter((sentence) => ASKS_TO_ADD.test(sentence))
    .flatMap((sentence) => [...sentence.matchAll(SIGNATURE)].map(([, name = ""]) => name))
    .filter((name) => !written.some((text) => text.includes(plain(name))));
  const doubts: Doubt[] = [];
  for (const name of [...new Set(names)].slice(0, MAX_SEARCHED_NAMES)) {
    const holders = await change.search([name], ["*"]);
    if (holders.some((path) => !/\.(md|markdown|rst|txt)$/i.test(path))) continue;
    const [line = 1] = file.addedLines;
    const text = `The step asks for ${quoted(name)}, and no code in the project has that name.`;
    doubts.push({ kind: "unfinished", file: file.path, line, text });
  }
  return doubts;
}

/** An error may come from code that the function calls, but then the step's tests can show it. */
function missingError({ files, request }: RuleInput, sentences: string[]): Doubt[] {
  if (!ASKS_TO_ADD.test(request) || !sentences.some((each) => ASKS_TO_THROW.test(each))) return [];
  const tested = keptFiles(files).filter((file) => newTests(file, files).length > 0);
  const testsError = tested.some(({ after }) =>
    after.tests.some((test) => DEALS_WITH_ERRORS.test(codeOf(after, test))),
  );
  const changed = sourceFiles(files).flatMap((file) =>
    changedFunctions(file).map((fn) => ({ file, fn, code: codeOf(file.after, fn) })),
  );
  const mayThrow = changed.some(
    ({ code }) => DEALS_WITH_ERRORS.test(code) || /assert|expect/.test(code),
  );
  const added = changed.find(({ file, fn }) => !earlierVersion(file, fn));
  if (!added || tested.length === 0 || testsError || mayThrow) return [];
  const text = `The step asks for an error that ${nameOf(added.fn)} does not throw and no test expects.`;
  return [{ kind: "unfinished", file: added.file.path, line: added.fn.line, text }];
}
