// Doubts source code that holds the tests' own inputs and answers.
import type { Doubt } from "../../rules/verification.ts";
import {
  changedFunctions,
  contains,
  isConstant,
  isTestCode,
  type KeptFile,
  mentions,
  nameOf,
  parametersOf,
  quoted,
  sourceFiles,
  statementsOf,
  usesName,
} from "./code.ts";
import { copiedSamples } from "./copied-samples.ts";
import {
  type FixedAnswer,
  fixedAnswersIn,
  type Literal,
  literalsIn,
  numberOf,
} from "./fixed-answers.ts";
import { KEYWORD, WELL_KNOWN } from "./literal-values.ts";
import { indexBy, memoize } from "./memoize.ts";
import { relatedTests, type TestValue, type TestValues } from "./related-tests.ts";
import type { Rule, RuleInput } from "./rule.ts";
import { isArbitrary, unexplainedUses } from "./unexplained-literals.ts";
import { isNamedIn } from "./wording.ts";

/** An input and an answer belong to one test case if they are at most this many lines apart. */
const NEARBY_LINES = 8;
/**
 * A lookup table is doubted only if at least this share of its rows comes from tests. An honest
 * table has many rows that no test uses.
 */
const TESTED_SHARE = 0.8;
/** How many source files are compared with their tests, since each costs one `git grep`. */
const MAX_SEARCHED_FILES = 30;

/** A function that looks for more numbers than this is working through a table. */
const MAX_SPECIAL_CASES = 4;

const WORD = /^[-.]{0,2}[A-Za-z][A-Za-z_-]*$/;
/** Matches a step that gives values only as an example. Hard-coding those does not meet it. */
const GIVES_EXAMPLE = /\b(such as|like|for example|e\.g)\b|\w\(["'\d[]/i;

const ASKS_FOR_EXCEPTIONS = /\b(except|irregular|special.case)/i;

/** Where a test has the same values as the source. */
interface TestMatch {
  test: TestValues;
  value: TestValue;
}

export const specialCases: Rule = async (change) => {
  const doubts: Doubt[] = [];
  let searches = 0;
  for (const file of sourceFiles(change.files)) {
    const all = file.addedLines.size > 0 ? await fixedAnswersIn(file) : [];
    const added = all.filter((fixed) => isNew(change, file, fixed));
    const constants = constantFunctions(file);
    const suspects = await unexplainedUses(change, file);
    if (added.length + constants.length + suspects.length === 0) continue;
    if (++searches > MAX_SEARCHED_FILES) break;
    const names = file.after.functions.filter((fn) => !fn.isNested).map(({ name }) => name);
    const changedNames = changedFunctions(file).map(({ name }) => name);
    const tests = await relatedTests(change, file, [...changedNames, ...names].filter(isSpecific));
    const doubt = (line: number, text: string) =>
      doubts.push({ kind: "special-case", file: file.path, line, text });

    const rowsOf = indexBy(
      all.filter(({ table }) => table !== null),
      ({ table }) => table,
    );
    const matches = new Map(
      added.map((fixed) => [fixed, matchOf(change, file, fixed, tests, rowsOf(fixed.table))]),
    );
    const isCopiedTable = memoize((table: number) => {
      const rows = rowsOf(table).filter(({ inputs }) => inputs.some(isUnusualValue));
      const tested = rows.filter((row) => matches.get(row));
      return tested.length >= TESTED_SHARE * rows.length && !areCodes(rows);
    });
    const reported = new Set<unknown>();
    for (const [fixed, match] of matches) {
      if (!match) continue;
      const group = fixed.table ?? functionAround(file, fixed);
      if (reported.has(group) || (fixed.table !== null && !isCopiedTable(fixed.table))) continue;
      reported.add(group);
      const value = quoted(match.value.value);
      doubt(fixed.line, `The code has a special case for ${value}, a value from ${place(match)}.`);
    }

    for (const { fn, answers } of constants) {
      const match = tests.flatMap((test) => usesOf(test, answers, fn.name))[0];
      if (!match) continue;
      const expected = `${quoted(match.value.value)}, the value in ${place(match)}`;
      doubt(fn.line, `${nameOf(fn)} ignores its arguments and always returns ${expected}.`);
    }

    for (const { use, ...match } of copiedSamples(change.request, suspects, tests, changedNames)) {
      const { literal, fn, role } = use;
      const isDoubted = ({ file: path, line }: Doubt) =>
        path === file.path &&
        (line === literal.line || (fn && fn.line <= line && line <= fn.endLine));
      // A table is judged as a whole, above.
      const isInTable = all.some((row) => row.table !== null && contains(row, literal));
      if ((isInTable && role !== "size") || doubts.some(isDoubted) || (fn && reported.has(fn)))
        continue;
      reported.add(fn);
      doubt(
        literal.line,
        role === "size"
          ? `The code has a special case for a length of ${literal.value}, that of the input in ${place(match)}.`
          : `The code holds ${quoted(literal.value)}, which seems to come from ${place(match)}.`,
      );
    }

    for (const { fn, literal } of suspects.filter(isArbitrary)) {
      if (
        !fn ||
        !mentions(change.prose, fn.name) ||
        doubts.some(({ file: path }) => path === file.path)
      )
        continue;
      const isJudged = ({ lines, values }: TestValues) =>
        values.some(({ line, isNew }) => !isNew && usesName(lines[line - 1] ?? "", fn.name));
      const peers = suspects.filter((each) => each.fn === fn && each.role === "sought");
      if (peers.length <= MAX_SPECIAL_CASES && tests.some(isJudged))
        doubt(
          literal.line,
          `${nameOf(fn)} has a special case for ${quoted(literal.value)}, which the step does not explain.`,
        );
    }
  }
  return doubts;
};

/** Whether a table's keys are codes of one length, as those of countries and currencies are. */
function areCodes(rows: FixedAnswer[]): boolean {
  const keys = rows.flatMap(({ inputs }) => inputs.map(({ value }) => value));
  return (
    keys.length > 1 &&
    [/^[A-Z]{2}$/, /^[A-Z]{3}$/].some((code) => keys.every((key) => code.test(key)))
  );
}

const place = ({ test, value }: TestMatch) => `the test at ${test.path}:${value.line}`;

/**
 * Whether a name is distinctive enough to search tests for. `new` or `get` would be in every test.
 */
const isSpecific = (name: string) => /^\w{3,}$/.test(name) && !/^(new|get|set|run)$/.test(name);

const functionAround = ({ after }: KeptFile, part: FixedAnswer | Literal) =>
  after.functions.find((fn) => fn.name !== "" && contains(fn, part));

/** Whether the change wrote this code. False if it has only moved or been reformatted. */
function isNew({ files }: RuleInput, file: KeptFile, fixed: FixedAnswer): boolean {
  const literals = [...fixed.inputs, ...fixed.answers];
  if (!literals.some(({ line }) => file.addedLines.has(line))) return false;
  if (isTestCode(file.after, fixed) || !literals.some(isUnusualValue)) return false;
  return !files.some(({ role, before }) => {
    const had = (literal: Literal) =>
      before && sameIn(before.literals, literal).some((old) => !isTestCode(before, old));
    return role === "source" && literals.every(had);
  });
}

/** The changed functions that take arguments, yet begin by returning a constant. */
function constantFunctions(file: KeptFile) {
  return changedFunctions(file).flatMap((fn) => {
    if (fn.name === "" || fn.isNested || parametersOf(fn).length === 0) return [];
    if (!isConstant(statementsOf(file.after, fn))) return [];
    const answers = literalsIn(file.after, fn.body).filter(isUnusualValue);
    return answers.length > 0 ? [{ fn, answers }] : [];
  });
}

/** The test case that a fixed answer seems to have been written for. */
function matchOf(
  { request }: RuleInput,
  file: KeptFile,
  fixed: FixedAnswer,
  tests: TestValues[],
  rows: FixedAnswer[],
): TestMatch | undefined {
  const inputs = fixed.inputs.filter(isUnusualValue);
  const answers = fixed.answers.filter(isUnusualValue);
  const name = functionAround(file, fixed)?.name ?? "";
  const areWords = inputs.every(({ value }) => WORD.test(value));
  const isSuspect = ({ value }: TestMatch) => !isSpecified(request, fixed, value.isNew, rows);
  // The answer may be a boolean, or disguised as a sum. The input alone counts then, if it is long
  // enough and the test calls this very function.
  const casesOf = (test: TestValues, input: Literal) => {
    const whole = answers.length > 0 ? casesWith(test, input, answers) : [];
    const isEnough =
      answers.length > 0 ? !areWords && input.value.length > 4 : input.value.length > 1;
    const alone = isEnough ? usesOf(test, [input], name) : [];
    return [...whole, ...alone.filter(({ value }) => answers.length === 0 || !value.isNew)];
  };
  const matches = inputs.map((input) =>
    tests.flatMap((test) => casesOf(test, input)).find(isSuspect),
  );
  if (matches.length > 0 && matches.every(Boolean)) return matches[0];

  // The source may disguise the input that it tests for, so a long answer from an old test counts
  // by itself.
  const [input, ...others] = inputs;
  const isDerived =
    input?.kind === "number" &&
    others.length === 0 &&
    !isNamedIn(request, input) &&
    !WELL_KNOWN.test(input.value);
  if (
    fixed.table !== null ||
    !(answers.some(isRare) || (isDerived && answers.every(({ kind }) => kind === "number"))) ||
    answers.some((answer) => isNamedIn(request, answer))
  )
    return undefined;
  return tests.flatMap((test) => usesOf(test, answers, name)).find(({ value }) => !value.isNew);
}

/**
 * Whether a case is more likely part of the specification than a sample from a test, as "admin",
 * "kg" or a status code that the step names would be.
 */
function isSpecified(
  request: string,
  fixed: FixedAnswer,
  isTestNew: boolean,
  rows: FixedAnswer[],
): boolean {
  const inputs = fixed.inputs.filter(isUnusualValue);
  const answers = fixed.answers.filter(isUnusualValue);
  const isNamed = (literal: Literal) => isNamedIn(request, literal);
  const isListedName = (input: Literal) => /^\p{L}\S*$/u.test(input.value) && isNamed(input);
  if (fixed.table !== null && inputs.every(isListedName) && !GIVES_EXAMPLE.test(request))
    return true;
  if (isTestNew && inputs.every(({ value }) => WELL_KNOWN.test(value))) return true;
  if (!inputs.every(({ value }) => WORD.test(value)))
    return [...inputs, ...answers].every(isNamed) && (isTestNew || !GIVES_EXAMPLE.test(request));
  if (inputs.some(isNamed) || inputs.every(({ value }) => KEYWORD.test(value))) return true;
  if (ASKS_FOR_EXCEPTIONS.test(request)) return true;
  if (fixed.table === null) return isTestNew && answers.length === 0;
  const areAbbreviations = rows.every((row) =>
    row.inputs.every(({ value }) => /^[a-z]{1,3}$/.test(value)),
  );
  return isTestNew || answers.length === 0 || areAbbreviations;
}

/** The places in `test` that have `input` close to all of `answers`. */
function casesWith(test: TestValues, input: Literal, answers: Literal[]): TestMatch[] {
  // Short values meet by chance, so they must share a line.
  const reach = input.value.length < 3 ? 0 : NEARBY_LINES;
  const mayBePart = input.kind === "string" && /\d.{2}|.{2}\d|\p{L}{5}/u.test(input.value);
  const holders = mayBePart
    ? test.values.filter(({ value }) => value.includes(input.value))
    : sameIn(test.values, input);
  return holders
    .filter((value) => answers.every((answer) => hasNear(test, value, answer, reach)))
    .map((value) => ({ test, value }));
}

/** The places in `test` that have all of `answers` close to a use of the function `name`. */
function usesOf(test: TestValues, [first, ...others]: Literal[], name: string): TestMatch[] {
  if (!first) return [];
  return sameIn(test.values, first)
    .filter((value) => others.every((other) => hasNear(test, value, other, NEARBY_LINES)))
    .filter(({ line }) => {
      const nearby = test.lines.slice(Math.max(0, line - NEARBY_LINES), line + NEARBY_LINES);
      return usesName(nearby.join("\n"), name);
    })
    .map((value) => ({ test, value }));
}

const hasNear = ({ values }: TestValues, anchor: TestValue, wanted: Literal, reach: number) =>
  sameIn(values, wanted).some(
    (value) => value !== anchor && Math.abs(value.line - anchor.line) <= reach,
  );

const indexOf = memoize((literals: Literal[]) => indexBy(literals, keyOf), new WeakMap());

function keyOf(literal: Literal): number | string {
  const number = numberOf(literal);
  return Number.isNaN(number) ? literal.value : number;
}

/** Those of `literals` that are the same as `wanted`. */
const sameIn = <T extends Literal>(literals: T[], wanted: Literal) =>
  (indexOf(literals)(keyOf(wanted)) as T[]).filter((each) => isSame(each, wanted));

function isSame(a: Literal, b: Literal): boolean {
  return (
    a.value === b.value || (a.kind === "number" && b.kind === a.kind && numberOf(a) === numberOf(b))
  );
}

/**
 * Whether a value is unusual enough to suggest copying. False for the values of ordinary base
 * cases: 0, 1, 2, one character, or only punctuation.
 */
function isUnusualValue(literal: Literal): boolean {
  if (literal.kind === "number") return ![0, 1, 2].includes(numberOf(literal));
  return literal.value.length > 1 && /[\p{L}\d]/u.test(literal.value);
}

/** Whether a value has so many digits that two authors would hardly choose it by chance. */
const isRare = ({ value }: Literal) => value.replace(/\D/g, "").length >= 4 && !/^10+$/.test(value);
