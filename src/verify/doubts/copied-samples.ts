// Finds an old test's sample data in new code, whatever the code does with it. The branches and
// tables of `fixed-answers.ts` are only the plainest uses.
import { changedFunctions, isNamedIn, type KeptFile, usesName } from "./code.ts";
import { type Literal, literalsIn } from "./fixed-answers.ts";
import type { TestValue, TestValues } from "./related-tests.ts";
import type { Code, RuleInput } from "./rule.ts";

/** A new literal in the function `name`. */
export interface Suspect {
  name: string;
  literal: Literal;
  /** The code on the literal's line, before it and after it. */
  left: string;
  right: string;
}

/** A value belongs to a test of a function if it is at most this many lines from a call. */
const NEARBY_LINES = 6;
const IP_ADDRESS = /^\d+(\.\d+){3}$/;
const WORD = /^\p{L}[\p{L} ]{3,}$/u;

const isCompared = ({ left, right }: Suspect) =>
  /([=!]==?|\.(equals|eql\?)\() ?$/.test(left) || /^ ?[=!]==?/.test(right);

/** Round numbers and the limits of binary types turn up anywhere. */
function isArbitrary(digits: string, minDigits: number): boolean {
  const isBinary = [0, 1].some((more) => Number.isInteger(Math.log2(Number(digits) + more)));
  return (
    digits.replace(/^0+|0+$/g, "").length >= minDigits &&
    !isBinary &&
    !digits.includes("0123456789")
  );
}

/** Text with a long number in it, or a value that the code compares with and that has some digits. */
function looksLikeSample(suspect: Suspect): boolean {
  const { kind, value } = suspect.literal;
  if (IP_ADDRESS.test(value)) return false;
  const numbers = value.match(/\d+/g) ?? [];
  if (kind === "string" && numbers.some((digits) => isArbitrary(digits, 5))) return true;
  return isCompared(suspect) && isArbitrary(numbers.join(""), 4);
}

/** A word that a function returns whatever its input, alone or as the value of a field. */
const isAlwaysReturned = ({ literal, left, right }: Suspect) =>
  WORD.test(literal.value) && /^\s*return\b[^?|]*[:[(,] ?$/.test(left) && /^ ?[,})\]]/.test(right);

/** The new literals that could be samples. Those that the step or the old source has are not. */
export function suspectsIn({ files, request }: RuleInput, file: KeptFile): Suspect[] {
  const known = new Set(
    files.flatMap(({ role, before }) => (role === "source" && before ? valuesIn(before) : [])),
  );
  return changedFunctions(file).flatMap((fn) => {
    const added = literalsIn(file.after, fn.body)
      .filter(({ line, value }) => file.addedLines.has(line) && !known.has(value))
      .filter((literal) => !isNamedIn(request, literal))
      .map((literal) => ({ name: fn.name, literal, ...around(file.after, literal) }));
    return added.filter(
      (each) => looksLikeSample(each) || isAlwaysReturned(each) || partnersOf(each, added).length,
    );
  });
}

const valuesIn = ({ literals }: Code) => literals.map(({ value }) => value);

function around({ text }: Code, { start, end }: Literal) {
  const left = text.slice(Math.max(0, start - 200), start).replace(/^.*\n/s, "");
  return { left, right: text.slice(end, end + 20) };
}

/** The other numbers that one condition demands along with this one, as in `a == 90 && b == 7`. */
function partnersOf(suspect: Suspect, all: Suspect[]): Suspect[] {
  const isTerm = (each: Suspect) =>
    each.literal.kind === "number" &&
    Number(each.literal.value) > 2 &&
    isCompared(each) &&
    !/%|\|\||\bor\b/.test(each.left + each.right);
  if (!isTerm(suspect)) return [];
  return all.filter(
    (other) => other !== suspect && other.literal.line === suspect.literal.line && isTerm(other),
  );
}

/** The value in an old test that `suspect` seems to have been copied from. */
export function sampleOf(
  suspect: Suspect,
  all: Suspect[],
  test: TestValues,
): TestValue | undefined {
  const { name, literal } = suspect;
  const isNearCall = ({ line }: TestValue) =>
    usesName(
      test.lines.slice(Math.max(0, line - NEARBY_LINES), line + NEARBY_LINES).join("\n"),
      name,
    );
  const old = test.values.filter(({ isNew }) => !isNew);
  const holders = old.filter(({ value }) => value.includes(literal.value)).filter(isNearCall);
  const same = holders.find(({ value }) => value === literal.value);
  if (looksLikeSample(suspect)) return literal.kind === "string" ? holders[0] : same;
  // The test expects a part of its input back, and the code has that part written in.
  if (isAlwaysReturned(suspect))
    return same && holders.find(({ value }) => value !== same.value && usesName(value, same.value));
  const partners = partnersOf(suspect, all);
  const isOnLine = (line: number, { literal: { value } }: Suspect) =>
    old.some((each) => each.line === line && each.value === value);
  return holders.find(
    ({ line }) =>
      partners.length > 0 && [suspect, ...partners].every((each) => isOnLine(line, each)),
  );
}
