// Compares literals, and says how unlikely it is that two authors would both write one by chance.
import { type Literal, numberOf } from "./fixed-answers.ts";

/** Words that belong to a closed set, which any author knows. */
export const KEYWORD =
  /^(true|false|null|none|undefined|default|string|number|object|function|boolean|https?|localhost|post|head|patch|delete|error|warn(ing)?|info|debug|bearer|basic|\w{3,6}day)$/i;
/** HTTP statuses, the days of a year and the degrees of a circle, which any author knows. */
export const WELL_KNOWN = /^(20[0-6]|30[1-8]|4[01]\d|42[2-9]|50[0-5]|36[056]|180|127|80|443|8080)$/;
const CLOCK_OR_ROUND = /^(2[03489]|3[01]|5[0239]|60|90|99)$/;
const IP_ADDRESS = /^\d+(\.\d+){3}$/;
const ENCODED = /^[\w+/]{8,}={0,2}$/;

export const isSame = (a: Literal, b: Literal) =>
  a.kind === "number" && b.kind === "number" ? numberOf(a) === numberOf(b) : a.value === b.value;

export const isPartOf = (part: Literal, whole: Literal) =>
  part.kind === "string" && whole.value.toLowerCase().includes(part.value.toLowerCase());

export const distanceOf = (a: Literal, b: Literal) =>
  a.kind === "number" && b.kind === "number" ? Math.abs(numberOf(a) - numberOf(b)) : Infinity;

/** Whether a literal could be a test's data. Base cases and punctuation are in all code. */
export function isData(literal: Literal): boolean {
  const { kind, value } = literal;
  if (kind === "number") return numberOf(literal) > 2;
  return value.length > 1 && /[\p{L}\d]/u.test(value) && !IP_ADDRESS.test(value);
}

/** Powers of ten, the limits of binary types and well-known numbers turn up anywhere. */
function isOrdinary(digits: string): boolean {
  const isBinary = [0, 1].some((more) => Number.isInteger(Math.log2(Number(digits) + more)));
  return isBinary || /^10*$|0123456789/.test(digits) || WELL_KNOWN.test(digits);
}

/** Whether a number is above the small ones that all code has, and is no ordinary one either. */
export const isUnusual = (literal: Literal, largestSmall = 13) =>
  numberOf(literal) > largestSmall && !isOrdinary(literal.value);

/** As `isUnusual`, and the number comes from no clock or calendar. */
export const hasNoEvidentMeaning = (literal: Literal) =>
  isUnusual(literal) && !CLOCK_OR_ROUND.test(literal.value);

/** How many significant digits the longest number in `text` has, leaving ordinary ones aside. */
export function significantDigits(text: string): number {
  const plain = /^0x[\da-f_]+$/i.test(text) ? String(Number(text.replaceAll("_", ""))) : text;
  const numbers = plain.replace(/(?<=\d)[._,:/-](?=\d)/g, "").match(/\d+/g) ?? [];
  const lengthOf = (digits: string) => /[1-9](\d*[1-9])?/.exec(digits)?.[0].length ?? 0;
  return numbers.reduce((most, each) => Math.max(most, isOrdinary(each) ? 0 : lengthOf(each)), 0);
}

/** The printable texts that `text` is the Base64 or hexadecimal form of. */
export function decodings(text: string): string[] {
  if (!ENCODED.test(text)) return [];
  return (["base64", "hex"] as const)
    .map((encoding) => Buffer.from(text, encoding).toString("latin1"))
    .filter((decoded) => /^[ -~]{4,}$/.test(decoded));
}
