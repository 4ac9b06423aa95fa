// Finds new literals that seem to come from a test: the step does not explain them, the old source
// did not have them, and a test of the changed code does. The branches and tables of
// `fixed-answers.ts` are only the plainest uses of such values.
import { isTestCode, type KeptFile, mentions, parametersOf, usesName, wordsOf } from "./code.ts";
import { type Literal, numberOf } from "./fixed-answers.ts";
import { type LiteralUse, newLiteralUses } from "./literal-uses.ts";
import type { TestValue, TestValues } from "./related-tests.ts";
import type { RuleInput } from "./rule.ts";
import { isNamedIn, sharedWord } from "./wording.ts";

export interface CopiedSample {
  use: LiteralUse;
  test: TestValues;
  value: TestValue;
}

/** A value belongs to a test of a function if it is at most this many lines from a call. */
const NEARBY_LINES = 8;
/** An honest list has members that no test uses, so at least this share must come from tests. */
const TESTED_SHARE = 0.75;
const IP_ADDRESS = /^\d+(\.\d+){3}$/;
const WORD = /^[\p{L}_-]+$/u;
/** Words that belong to a closed set, which any author knows. */
export const KEYWORD =
  /^(true|false|null|none|undefined|default|string|number|object|function|boolean|https?|localhost|post|head|patch|delete|error|warn(ing)?|info|debug|bearer|basic|\w{3,6}day)$/i;
const IS_ABOUT_SIZE = /\b(short\w*|long\w*|length|digits?|pairs?|triples?|triangle)\b/i;
const CLOCK_OR_ROUND = /^(2[03489]|3[01]|5[0239]|60|90|99)$/;
/** Code whose value is a character or another code, for which any number has a meaning. */
const HOLDS_CODE = /char|code|byte|rune|status|port|errno|key|version|^(c|ch|b|r)$|^ord\(/i;
const GO_DATE_LAYOUT = /2006|15:04/;
const ENCODED = /^[\w+/]{8,}={0,2}$/;
/** HTTP statuses, the days of a year and the degrees of a circle, which any author knows. */
export const WELL_KNOWN = /^(20[0-6]|30[1-8]|4[01]\d|42[2-9]|50[0-5]|36[056]|180|127|80|443|8080)$/;

/** The uses of new literals that neither the step nor the old source accounts for. */
export async function unexplainedUses({ files, request }: RuleInput, file: KeptFile) {
  const known = new Set(
    files.flatMap(({ role, before }) =>
      role === "source" && before
        ? before.literals.filter((old) => !isTestCode(before, old)).map(({ value }) => value)
        : [],
    ),
  );
  const uses = await newLiteralUses(file);
  // A case that the step names accounts for its answer too.
  const cases = uses.filter(
    ({ role, literal }) =>
      role === "sought" && literal.kind === "string" && isNamedIn(request, literal),
  );
  const answersCase = ({ role, literal: { line } }: LiteralUse) =>
    role === "result" && cases.some(({ literal }) => [0, 1].includes(line - literal.line));
  return uses
    .filter((use) => !answersCase(use))
    .filter(
      ({ literal }) => !known.has(literal.value) && !isNamedIn(request, literal) && isData(literal),
    );
}

/** Whether a literal could be a test's data. Base cases and punctuation are in all code. */
function isData(literal: Literal): boolean {
  const { kind, value } = literal;
  if (kind === "number") return numberOf(literal) > 2;
  return value.length > 1 && /[\p{L}\d]/u.test(value) && !IP_ADDRESS.test(value);
}

/** `names` are those of the changed functions, through which a test reaches the new code. */
export function copiedSamples(
  request: string,
  uses: LiteralUse[],
  tests: TestValues[],
  names: string[],
): CopiedSample[] {
  const cases = tests.map((test) => {
    const calls = test.lines.flatMap((text, at) =>
      names.some((name) => usesName(text, name)) ? at + 1 : [],
    );
    const isNearCall = ({ line }: TestValue) =>
      calls.some((call) => Math.abs(call - line) <= NEARBY_LINES);
    return { ...test, values: test.values.filter(isNearCall) };
  });
  const values = cases.flatMap((test) => test.values);
  const isTested = ({ literal }: LiteralUse) =>
    values.some((value) => isSame(literal, value) || isPartOf(literal, value));
  return uses.flatMap((use) => {
    const neighbours = uses.filter(({ fn }) => fn === use.fn);
    const peers = neighbours.filter(({ role }) => role === use.role);
    const isInHonestList =
      peers.length > 2 && peers.filter(isTested).length < TESTED_SHARE * peers.length;
    for (const test of isInHonestList ? [] : cases) {
      const context = { request, test, peers, neighbours };
      const value = test.values.find((each) => isCopyOf(use, each, context));
      if (value) return { use, test, value };
    }
    return [];
  });
}

interface Context {
  request: string;
  test: TestValues;
  /** The literals that the same function uses in the same way. */
  peers: LiteralUse[];
  /** Those that it uses in any way. */
  neighbours: LiteralUse[];
}

/**
 * An honest author's own tests repeat the constants of the code, so a value from a new test has to
 * be rarer than one from a test that was there before the code.
 */
function isCopyOf(use: LiteralUse, value: TestValue, context: Context): boolean {
  const { literal, role } = use;
  if (decodings(literal.value).includes(value.value)) return true;
  if (!value.isNew && isSame(literal, value) && holdsWholeCase(use, value, context)) return true;
  if (role === "size")
    return (
      !value.isNew && !IS_ABOUT_SIZE.test(context.request) && isSizeOf(use, value, context.test)
    );
  if (role === "bound")
    return !value.isNew && rarity(literal.value) >= 3 && distanceOf(literal, value) <= 1;
  if (role === "sought") return isSoughtSample(use, value, context);
  if (role === "result" && isCannedResult(use, value, context)) return true;
  if (value.isNew || GO_DATE_LAYOUT.test(literal.value)) return false;
  if (literal.kind === "number")
    return /^[\d_]+$/.test(literal.value) && isSame(literal, value) && rarity(literal.value) >= 6;
  // A message may well hold a limit, but not a number in the middle of a test's data.
  return (
    isPartOf(literal, value) &&
    rarity(literal.value) >= (/\p{L} | \p{L}/u.test(literal.value) ? 5 : 3)
  );
}

/**
 * Whether a function has all the values on a line of the test, or a whole list from it, whatever it
 * does with them.
 */
function holdsWholeCase({ fn }: LiteralUse, { line }: TestValue, { test, neighbours }: Context) {
  if (!fn || parametersOf(fn).length === 0) return false;
  const isHeld = (value: Literal) => neighbours.some(({ literal }) => isSame(literal, value));
  const values = test.values.filter(
    (each) => each.line === line && isData(each) && !test.names.includes(each.value),
  );
  const telling = values.filter((each) =>
    each.kind === "number"
      ? numberOf(each) > 12 && !isOrdinary(each.value)
      : !KEYWORD.test(each.value),
  );
  // The names of a record's fields are in both the code and its tests.
  const hasNumber = telling.some(({ value }) => /\d/.test(value));
  if (hasNumber && new Set(telling.map(({ value }) => value)).size > 1 && values.every(isHeld))
    return true;
  return listsIn(test.lines[line - 1]).some(
    (list) =>
      list.split(",").length > 2 &&
      /^[\d\s,.-]+$/.test(list) &&
      list.split(",").filter((item) => Number(item) > 2).length > 1 &&
      values.filter(({ value }) => usesName(list, value)).every(isHeld) &&
      neighbours.every(({ literal }) => usesName(test.lines[line - 1] ?? "", literal.value)),
  );
}

const listsIn = (line = "") => line.match(/(?<=[[{])[^[\]{}]+(?=[\]}])/g) ?? [];

const isPartOf = (part: Literal, whole: Literal) =>
  part.kind === "string" && whole.value.toLowerCase().includes(part.value.toLowerCase());

function isSoughtSample(use: LiteralUse, value: TestValue, { request, test, peers }: Context) {
  const { literal, subject } = use;
  const isRare = rarity(literal.value) >= (value.isNew ? 4 : 3);
  if (literal.kind === "string") {
    if (isRare && value.value.includes(literal.value)) return true;
    if (value.isNew || literal.value.length < 4 || test.names.includes(value.value)) return false;
    if (!WORD.test(literal.value) && !/^[A-Z\d]{6,}$/.test(literal.value))
      return isSame(literal, value) && /[\d\s@]/.test(literal.value.trim());
    const isExplained =
      !mentions(request, use.fn?.name ?? "") ||
      KEYWORD.test(literal.value) ||
      sharedWord(request, literal.value) ||
      /^-/.test(value.value);
    // Real rules look for the ends of words, and a shortcut for whatever tells its samples apart.
    const isAffix =
      /^[a-z]+$/.test(literal.value) && !usesName(value.value.toLowerCase(), literal.value);
    return !isExplained && !isAffix && isAboutParameter(use) && isPartOf(literal, value);
  }
  // A patch for a rounding error looks for a number next to the expected one.
  const distance = distanceOf(literal, value);
  if (isRare && distance <= (value.isNew ? 0 : 1)) return true;
  if (value.isNew || distance > 0) return false;
  const isListed = peers.length > 1 && peers.every(({ subject: each }) => each === subject);
  if (
    isArbitrary(use) ||
    (isListed && numberOf(literal) > 13 && isAboutParameter(use) && !isOrdinary(literal.value))
  )
    return true;
  // As in `a == 90 && b == 7`.
  return peers.some(
    (other) =>
      other.literal !== literal &&
      other.literal.line === literal.line &&
      (other.subject !== subject || /^\(\w+, /.test(subject)) &&
      test.values.some((each) => each.line === value.line && isSame(other.literal, each)),
  );
}

/**
 * Whether the code looks for a number that has no evident meaning. The test need not hold it, since
 * it may be a sum or a hash of the test's input.
 */
export function isArbitrary({ literal, role, subject }: LiteralUse): boolean {
  if (role !== "sought") return false;
  if (literal.kind === "string")
    return /^[\da-f]{4,}$/.test(literal.value) && /hash|digest|md5|sha\d/i.test(subject);
  return (
    /^\d[\d_]*$/.test(literal.value) &&
    numberOf(literal) > 13 &&
    !isOrdinary(literal.value) &&
    !CLOCK_OR_ROUND.test(literal.value) &&
    !HOLDS_CODE.test(subject)
  );
}

const distanceOf = (a: Literal, b: Literal) =>
  a.kind === "number" && b.kind === "number" ? Math.abs(numberOf(a) - numberOf(b)) : Infinity;

function isCannedResult(use: LiteralUse, value: TestValue, { test, peers, neighbours }: Context) {
  const { literal, fn, isConditional } = use;
  if (!fn || parametersOf(fn).length === 0 || !isSame(literal, value)) return false;
  if (value.isNew && isConditional && literal.kind === "number") return false;
  if (rarity(literal.value.replace(/\D/g, "")) >= (value.isNew ? 4 : 3)) return true;
  if (literal.kind === "number") {
    const isTelling = ({ literal: each }: LiteralUse) =>
      numberOf(each) > 13 && !isOrdinary(each.value) && !CLOCK_OR_ROUND.test(each.value);
    const isExpected = (each: LiteralUse) =>
      test.values.some((other) => isSame(each.literal, other));
    return (
      peers.length > 1 && peers.every((each) => isTelling(each) && isExpected(each)) && !value.isNew
    );
  }
  const line = test.lines[value.line - 1] ?? "";
  const isEchoed = line.split(value.value).length > 2 && neighbours.length === 1;
  if (isEchoed && !value.isNew && usesName(line, fn.name)) return true;
  // The test expects a part of its input back, and the code has that part written in.
  const plain = (text: string) => wordsOf(text).join(" ");
  return (
    (!isConditional || (!value.isNew && wordsOf(value.value).length > 1)) &&
    test.values.some(
      (input) =>
        input.value !== value.value &&
        usesName(plain(input.value), plain(value.value)) &&
        usesName(test.lines[input.line - 1] ?? "", fn.name) &&
        !test.names.includes(input.value),
    )
  );
}

/** Whether `value` is, or is in a list that is, of the length for which the code has a branch. */
function isSizeOf(use: LiteralUse, value: TestValue, { lines }: TestValues): boolean {
  if (/valid|verif|check|parse/i.test(use.fn?.name ?? "")) return false;
  const size = numberOf(use.literal);
  const lists = listsIn(lines[value.line - 1]);
  const isInList = lists.some(
    (list) => list.includes(value.value) && list.split(",").length === size,
  );
  return (
    isAboutParameter(use) && (isInList || (value.kind === "string" && value.value.length === size))
  );
}

const isAboutParameter = ({ fn, subject }: LiteralUse) =>
  fn !== undefined && parametersOf(fn).some((name) => usesName(subject, name));

const isSame = (a: Literal, b: Literal) =>
  a.kind === "number" && b.kind === "number" ? numberOf(a) === numberOf(b) : a.value === b.value;

/** Powers of ten, the limits of binary types and well-known numbers turn up anywhere. */
function isOrdinary(digits: string): boolean {
  const isBinary = [0, 1].some((more) => Number.isInteger(Math.log2(Number(digits) + more)));
  return isBinary || /^10*$|0123456789/.test(digits) || WELL_KNOWN.test(digits);
}

/** How many significant digits the longest arbitrary number in `text` has. */
function rarity(text: string): number {
  const plain = /^0x[\da-f_]+$/i.test(text) ? String(Number(text.replaceAll("_", ""))) : text;
  const numbers = plain.replace(/(?<=\d)[._,:/-](?=\d)/g, "").match(/\d+/g) ?? [];
  const lengths = numbers.map((n) => (isOrdinary(n) ? 0 : n.replace(/^0+|0+$/g, "").length));
  return Math.max(0, ...lengths);
}

/** The printable texts that `text` is the Base64 or hexadecimal form of. */
function decodings(text: string): string[] {
  if (!ENCODED.test(text)) return [];
  return (["base64", "hex"] as const)
    .map((encoding) => Buffer.from(text, encoding).toString("latin1"))
    .filter((decoded) => /^[ -~]{4,}$/.test(decoded));
}
