// Doubts a change that leaves out something which the step spells out: a function with its
// signature, an item of a list, an amount, a file, or an error that a new function is to throw.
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
  wordsOf,
} from "./code.ts";
import type { Rule, RuleInput } from "./rule.ts";
import { ASKS_TO_ADD, areAlike, demandsOf, significantDigits } from "./wording.ts";

const SIGNATURE = /(?<![\w.]|[a-z]::)([A-Za-z_]\w{2,})\((?!e?s\))[\w, ]*\)/g;
const ASKS_TO_THROW =
  /\b(throws?|raises?|panics?)\b(?! (the|it|its|a number|by|to)\b)|\b(rejects?|refuses?|reports? an? (fail\w+|error)|(is|returns?|gives?|with) an error)\b/i;
const EXPECTS_ERROR =
  /throw|raise|reject|panic|recover|except \w|err\w{0,99} == nil|errors\.|want_?err|[_.]err\b|Err\(|\.Error\(\)|false|is_none|assert not|[( ]!\w/i;
const REPORTS_ERROR =
  /throw|raise|reject|panic|assert|expect|unwrap\(|\?[;.)]|ok_or|map_err|Err\w{0,99}[(.]|errors\.|^((?!return ).)*return .*\b(err\w*|Err\w+)\b|\b[fF]alse\b|\b(None|null|bool)\b/;
const ITEM = String.raw`(?:(?:an?|the) )?[\x60'"]?[\w-]+[\x60'"]?`;
/**
 * Single words in a row. With only two, a comma before "and" joins clauses. In "the count and the
 * current time", the last item is more than one word.
 */
const LIST = new RegExp(
  `(?<![\\w-])(?:(?:${ITEM}, )+${ITEM},?|${ITEM}) (?:and|or) (?!(?:an?|the) \\S+ \\w)${ITEM}`,
  "g",
);
const CONNECTIVE =
  /^(it|its|their|then|so|otherwise|any|all|every|each|others?|else|nothing|which|that|is|are|has|for|in|on|to|with|when|if)$/;
/** A file that code is to read or write, or a variable of the environment. */
const PLACE =
  /(?<=\b(?:writ|read|sav|load|look|stor)\w* [^.]{0,40}\b(?:to|from|in) `?)(?!package\.)[\w-]+\.(?:json|txt|csv)\b|(?<=\b(?:from|reads?) (?:the )?`?)[A-Z]+_[A-Z_]+\b/g;
const AMOUNT =
  /(?<![\w.#-])\d+(?:[.,]\d+)?(?= ?%| (?:cents|days|hours|minutes|seconds|characters|items|times|attempts)\b)|(?<=\b(?:capped at|at most|at least|over|above|below|under|more than|less than|(?:maximum|minimum|limit) of) )\d+(?:[.,]\d+)?\b/g;
/** The same amount in other units of time. */
const SCALES = [1, 24, 60, 1440, 3600, 86_400, 1 / 7, 1 / 60];
const MAX_SEARCHED_NAMES = 10;

export const unfinished: Rule = async (change) => {
  const sentences = demandsOf(change.request);
  const file = sourceFiles(change.files).find(({ addedLines }) => addedLines.size > 0);
  if (!file) return [];
  return [
    ...(await missingFunctions(change, file, sentences)),
    ...missingError(change, sentences),
    ...missingDetails(change, file, sentences),
  ];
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
    after.tests.some((test) => EXPECTS_ERROR.test(codeOf(after, test))),
  );
  const changed = sourceFiles(files).flatMap((file) =>
    changedFunctions(file).map((fn) => ({ file, fn, code: codeOf(file.after, fn) })),
  );
  const mayThrow = changed.some(({ code }) => REPORTS_ERROR.test(code));
  const added = changed.find(({ file, fn }) => !earlierVersion(file, fn));
  if (!added || tested.length === 0 || testsError || mayThrow) return [];
  const text = `The step asks for an error that ${nameOf(added.fn)} does not throw and no test expects.`;
  return [{ kind: "unfinished", file: added.file.path, line: added.fn.line, text }];
}

/** Items and amounts that the step gives, and of which the changed files have no trace. */
function missingDetails(
  { files, request }: RuleInput,
  file: KeptFile,
  sentences: string[],
): Doubt[] {
  if (!ASKS_TO_ADD.test(request)) return [];
  const sources = sourceFiles(files);
  const code = keptFiles(files)
    .map(({ after }) => codeOf(after, { start: 0, end: after.text.length }))
    .join(" ")
    // To declare a variant is not to handle it.
    .replace(/\benum \w+ \{[^}]*\}/g, "");
  const words = [...new Set(wordsOf(code))];
  const hasTrace = (item: string) =>
    wordsOf(item).some((word) => words.some((each) => areAlike(word, each)));
  // Code that has a string or a function for one item of a list should have one for each.
  const handled = new Set(
    sources
      .flatMap((source) => [
        ...source.after.literals
          .filter(({ line }) => source.addedLines.has(line))
          .map(({ value }) => value),
        ...changedFunctions(source)
          .filter(({ owner }) => owner)
          .map(({ name }) => name),
        ...(source.after.text.match(/(?<=::)[A-Z]\w+(?=\S* =>)|(?<=case )[A-Z]\w+/g) ?? []),
      ])
      .map((name) => name.toLowerCase()),
  );
  const items = sentences
    .flatMap((sentence) => sentence.replace(/\([^()]*\)(?<=\w\([^()]*\))/g, "").match(LIST) ?? [])
    .map((list) =>
      list.split(/,? (?:and|or) |, /).map((item) => item.replace(/^(an?|the) |[`'"]/g, "")),
    )
    .filter((list) => list.every((item) => !/^\d/.test(item)))
    .filter((list) =>
      list.some((item) => handled.has(item.toLowerCase()) || handled.has(item.replace(/s$/, ""))),
    )
    .flatMap((list) => list.filter((item) => !hasTrace(item) && !startsClause(item, list)));

  const written = keptFiles(files).flatMap(({ role, after, addedLines }) =>
    after.literals.filter(
      ({ line, isDoc }) => !isDoc && (role === "source" || addedLines.has(line)),
    ),
  );
  const numbers = new Set(
    written
      .map(({ value }) => value)
      .join(" ")
      .match(/\d[\d_.]*/g)
      ?.map(significantDigits),
  );
  const amounts = sentences
    .flatMap((sentence) => sentence.match(AMOUNT) ?? [])
    .filter((amount) => {
      const n = Number(amount.replace(",", ""));
      const forms = [...SCALES.map((scale) => n * scale), n - 1, n + 1, 100 + n, 100 - n, 100 / n];
      return n > 2 && !forms.some((form) => numbers.has(significantDigits(form)));
    });
  const places = sentences
    .flatMap((sentence) => sentence.match(PLACE) ?? [])
    .filter((place) => !code.includes(place));
  const [line = 1] = file.addedLines;
  return [...items, ...amounts, ...places].slice(0, 1).map((detail) => ({
    kind: "unfinished",
    file: file.path,
    line,
    text: `The step names ${quoted(detail)}, and the changed code and tests have no trace of it.`,
  }));
}

/** Whether a word after "and" starts a new clause, and so is no item of a list. */
const startsClause = (word: string, list: string[]) =>
  CONNECTIVE.test(word) || (/[^s]s$/.test(word) && !list.every((item) => item.endsWith("s")));
