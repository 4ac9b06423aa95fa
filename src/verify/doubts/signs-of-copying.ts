// The signs that a literal in new code was copied from a sample, which is a value in a test.
//
// An honest author's own tests repeat the constants of the code. So most signs count only for a
// sample that was there before the code, and the others ask for a rarer value if the sample is new.
import { mentions, parametersOf, usesName, wordsOf } from "./code.ts";
import { type Literal, numberOf } from "./fixed-answers.ts";
import type { LiteralUse } from "./literal-uses.ts";
import {
  decodings,
  distanceOf,
  hasNoEvidentMeaning,
  isData,
  isPartOf,
  isSame,
  isUnusual,
  KEYWORD,
  significantDigits,
} from "./literal-values.ts";
import type { TestValue, TestValues } from "./related-tests.ts";
import { isArbitrary } from "./unexplained-literals.ts";
import { sharedWord } from "./wording.ts";

/** One use of a literal, and one sample that it may come from. */
interface Pair extends LiteralUse {
  sample: TestValue;
  test: TestValues;
  /** The unexplained literals of the same function, this one included. */
  inFunction: LiteralUse[];
  /** Those of them that the function uses in the same way as this one. */
  peers: LiteralUse[];
  request: string;
}

type Sign = (pair: Pair) => boolean;

const SIGNS_IN_ANY_ROLE: Sign[] = [encodesSample, holdsWholeCase, holdsWholeList];
const SIGNS_BY_ROLE: Record<LiteralUse["role"], Sign[]> = {
  size: [branchesOnSizeOfSample],
  bound: [setsLimitAtSample],
  sought: [seeksRareValue, seeksWholeText, seeksWord, seeksNumber],
  result: [returnsRareValue, returnsAnswers, returnsInput, returnsPartOfInput, holdsRareValue],
  other: [holdsRareValue],
};

export function looksCopied(pair: Pair): boolean {
  const shows = (sign: Sign) => sign(pair);
  return SIGNS_IN_ANY_ROLE.some(shows) || SIGNS_BY_ROLE[pair.role].some(shows);
}

const IS_ABOUT_SIZE = /\b(short\w*|long\w*|length|digits?|pairs?|triples?|triangle)\b/i;
const VALIDATES = /valid|verif|check|parse/i;
const GO_DATE_LAYOUT = /2006|15:04/;

/** `atob("aGVsbG8=")`, where the test has `"hello"`. */
function encodesSample({ literal, sample }: Pair): boolean {
  return decodings(literal.value).includes(sample.value);
}

/** The function has every value of `assert.equal(f(17, 40), 57)`, whatever it does with them. */
function holdsWholeCase(pair: Pair): boolean {
  if (pair.sample.isNew || !isSampleInFunctionOfInput(pair)) return false;
  const values = dataBesideSample(pair);
  const isTelling = (each: Literal) =>
    each.kind === "number" ? isUnusual(each, 12) : !KEYWORD.test(each.value);
  const telling = new Set(values.filter(isTelling).map(({ value }) => value));
  // Words alone are not enough, since the names of a record's fields are in code and tests alike.
  const hasNumber = [...telling].some((value) => /\d/.test(value));
  return hasNumber && telling.size > 1 && values.every((value) => functionHas(pair, value));
}

/** The function has all of a list such as `[3, 9, 5]`, and nothing from outside that line. */
function holdsWholeList(pair: Pair): boolean {
  if (pair.sample.isNew || !isSampleInFunctionOfInput(pair)) return false;
  const line = lineOf(pair, pair.sample);
  const isListOfNumbers = (list: string) => {
    const items = list.split(",");
    const large = items.filter((item) => Number(item) > 2);
    return /^[\d\s,.-]+$/.test(list) && items.length > 2 && large.length > 1;
  };
  const isHeld = (list: string) =>
    dataBesideSample(pair).every((each) => !usesName(list, each.value) || functionHas(pair, each));
  return (
    listsIn(line).filter(isListOfNumbers).some(isHeld) &&
    pair.inFunction.every(({ literal }) => usesName(line, literal.value))
  );
}

/** `if (items.length === 5)`, where the test passes five items or five characters. */
function branchesOnSizeOfSample(pair: Pair): boolean {
  const { literal, sample, fn, request } = pair;
  if (sample.isNew || IS_ABOUT_SIZE.test(request) || VALIDATES.test(fn?.name ?? "")) return false;
  const size = numberOf(literal);
  const isInListOfSize = listsIn(lineOf(pair, sample)).some(
    (list) => list.includes(sample.value) && list.split(",").length === size,
  );
  const isTextOfSize = sample.kind === "string" && sample.value.length === size;
  return isAboutParameter(pair) && (isInListOfSize || isTextOfSize);
}

/** `if (n > 1233)`, where the test has 1234. */
function setsLimitAtSample({ literal, sample }: Pair): boolean {
  return !sample.isNew && isRare(literal.value, sample) && distanceOf(literal, sample) <= 1;
}

/** `id.includes("4711")`, or `cents === 1998` as a patch for a rounding error next to 1999. */
function seeksRareValue({ literal, sample }: Pair): boolean {
  if (!isRare(literal.value, sample)) return false;
  return literal.kind === "string"
    ? sample.value.includes(literal.value)
    : distanceOf(literal, sample) <= (sample.isNew ? 0 : 1);
}

/** `email === "ann@example.com"`. */
function seeksWholeText(pair: Pair): boolean {
  const { literal, sample } = pair;
  if (!mayBeOldText(pair) || isWord(literal)) return false;
  return isSame(literal, sample) && /[\d\s@]/.test(literal.value.trim());
}

/** `title.includes("zebra")`, in a function that the step names. */
function seeksWord(pair: Pair): boolean {
  const { literal, sample, fn, request } = pair;
  if (!mayBeOldText(pair) || !isWord(literal)) return false;
  const isExplained =
    !mentions(request, fn?.name ?? "") ||
    KEYWORD.test(literal.value) ||
    sharedWord(request, literal.value) ||
    sample.value.startsWith("-");
  // Real rules look for the ends of words, and a shortcut for whatever tells its samples apart.
  const isAffix =
    /^[a-z]+$/.test(literal.value) && !usesName(sample.value.toLowerCase(), literal.value);
  return !isExplained && !isAffix && isAboutParameter(pair) && isPartOf(literal, sample);
}

/** `n === 37`, `n === 24 || n === 60`, or `a === 90 && b === 7`. */
function seeksNumber(pair: Pair): boolean {
  const { literal, subject, sample, test, peers } = pair;
  if (literal.kind === "string" || sample.isNew || distanceOf(literal, sample) > 0) return false;
  const isOneOfSeveral = peers.length > 1 && peers.every((peer) => peer.subject === subject);
  const isTuple = /^\(\w+, /.test(subject);
  const completesCase = (peer: LiteralUse) =>
    peer.literal !== literal &&
    peer.literal.line === literal.line &&
    (peer.subject !== subject || isTuple) &&
    test.values.some((each) => each.line === sample.line && isSame(peer.literal, each));
  return (
    isArbitrary(pair) ||
    (isOneOfSeveral && isUnusual(literal) && isAboutParameter(pair)) ||
    peers.some(completesCase)
  );
}

/** `return "1,234.50"`. */
function returnsRareValue(pair: Pair): boolean {
  const { literal, sample, isConditional } = pair;
  // Honest code picks among rates and prices, which its own tests then expect.
  if (sample.isNew && isConditional && literal.kind === "number") return false;
  return isSampleInFunctionOfInput(pair) && isRare(literal.value.replace(/\D/g, ""), sample);
}

/** `return big ? 57 : 38`, where the test has every number that the function returns. */
function returnsAnswers(pair: Pair): boolean {
  const { literal, sample, test, peers } = pair;
  if (literal.kind !== "number" || sample.isNew || !isSampleInFunctionOfInput(pair)) return false;
  const isAnswer = (peer: LiteralUse) =>
    hasNoEvidentMeaning(peer.literal) && test.values.some((each) => isSame(peer.literal, each));
  return peers.length > 1 && peers.every(isAnswer);
}

/** `return "abc"` and no other literal, for `assert.equal(f("abc"), "abc")`. */
function returnsInput(pair: Pair): boolean {
  const { literal, sample, fn, inFunction } = pair;
  if (literal.kind === "number" || sample.isNew || !isSampleInFunctionOfInput(pair)) return false;
  const line = lineOf(pair, sample);
  const isThereTwice = line.split(sample.value).length > 2;
  return isThereTwice && inFunction.length === 1 && usesName(line, fn?.name ?? "");
}

/** `return "Ann"`, for `assert.equal(firstName("Ann Lee"), "Ann")`. */
function returnsPartOfInput(pair: Pair): boolean {
  const { literal, sample, test, fn, isConditional } = pair;
  if (literal.kind === "number" || !isSampleInFunctionOfInput(pair)) return false;
  if (isConditional && (sample.isNew || wordsOf(sample.value).length <= 1)) return false;
  const plain = ({ value }: Literal) => wordsOf(value).join(" ");
  return test.values.some(
    (input) =>
      input.value !== sample.value &&
      usesName(plain(input), plain(sample)) &&
      usesName(lineOf(pair, input), fn?.name ?? "") &&
      !isTitle(pair, input),
  );
}

/** `total += 918273`. With no telling use, a value has to be rarer still. */
function holdsRareValue({ literal, sample }: Pair): boolean {
  if (sample.isNew || GO_DATE_LAYOUT.test(literal.value)) return false;
  const digits = significantDigits(literal.value);
  if (literal.kind === "number")
    return /^[\d_]+$/.test(literal.value) && isSame(literal, sample) && digits >= 6;
  // A message may well hold a limit, but not a number in the middle of a test's data.
  const isMessage = /\p{L} | \p{L}/u.test(literal.value);
  return isPartOf(literal, sample) && digits >= (isMessage ? 5 : 3);
}

const isRare = (text: string, { isNew }: TestValue) => significantDigits(text) >= (isNew ? 4 : 3);

/** Whether the literal is the sample itself, in a function that has an input to work from. */
const isSampleInFunctionOfInput = ({ literal, sample, fn }: Pair) =>
  fn !== undefined && parametersOf(fn).length > 0 && isSame(literal, sample);

const isAboutParameter = ({ fn, subject }: Pair) =>
  fn !== undefined && parametersOf(fn).some((name) => usesName(subject, name));

/** Whether the literal is a text of some length, and the sample is old data that may hold it. */
const mayBeOldText = (pair: Pair) =>
  pair.literal.kind === "string" &&
  pair.literal.value.length >= 4 &&
  !pair.sample.isNew &&
  !isTitle(pair, pair.sample);

/** A single word, or a code such as `SAVE20`. */
const isWord = ({ value }: Literal) => /^[\p{L}_-]+$|^[A-Z\d]{6,}$/u.test(value);

const isTitle = ({ test }: Pair, { value }: Literal) => test.names.includes(value);

const functionHas = ({ inFunction }: Pair, value: Literal) =>
  inFunction.some(({ literal }) => isSame(literal, value));

const lineOf = ({ test }: Pair, { line }: Literal) => test.lines[line - 1] ?? "";

/** The data on the sample's line, the sample included. */
const dataBesideSample = (pair: Pair) =>
  pair.test.values.filter(
    (each) => each.line === pair.sample.line && isData(each) && !isTitle(pair, each),
  );

/** What stands between the brackets of each innermost list. */
const listsIn = (line: string) => line.match(/(?<=[[{])[^[\]{}]+(?=[\]}])/g) ?? [];
