// Compares code with the step's wording, which spells the same thing in other ways.
import { mentions, wordsOf } from "./code.ts";

export const ASKS_TO_ADD = /^\W*(add|implement|write|create|provide|export)\b/i;
const NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split(
  " ",
);
/** What follows one of these words in a sentence is a comparison, or is not wanted. */
const ASIDE =
  /\b(like|such as|as in|for example|similar|instead|replac\w+|not|never|without|e\.g)\b.*|(?<!\b(with|has|is|for) )\bno\b.*|^.*\b(comes?|for|until|left) later\b.*/is;
/** Words that say nothing of what a step is about. */
const FILLER =
  /^(the|and|for|not|with|that|which|this|from|into|its|are|has|have|when|each|any|all|add|make|fix|use|new|should|must|return\w*|error\w*|implement\w*|support\w*|handl\w+|todo|fixme|now|yet|test\w*|case|raise|throw|panic|else|match|self)$/;

/** The sentences of a step that say what is wanted, without directives and asides. */
export const demandsOf = (request: string) =>
  request
    .replace(/`[\w-]+: [^`]*`/g, "")
    .split(/[.;!?](?:\s|$)|\n/)
    .map((sentence) => sentence.replace(ASIDE, ""));

/** Whether two words may be forms of one, as `percent` and `percentage` are. */
export function areAlike(a: string, b: string): boolean {
  const [x = "", y = ""] = [a, b].map((word) => word.replace(/(?<=...)(ies|ing|e?[sd]|[ey])$/, ""));
  return x === y || (Math.min(x.length, y.length) > 3 && (x.startsWith(y) || y.startsWith(x)));
}

/** The first word of `text` that the step has too, apart from filler and the words of `known`. */
export function sharedWord(request: string, text: string, known = ""): string | undefined {
  const [asked, ignored] = [wordsOf(request), wordsOf(known)];
  return wordsOf(text)
    .filter((word) => word.length > 2 && !FILLER.test(word))
    .filter((word) => !ignored.some((other) => areAlike(word, other)))
    .find((word) => asked.some((other) => areAlike(word, other)));
}

/** Whether the step's text names this value. "$29.99" counts as naming the number 2999. */
export function isNamedIn(request: string, { value }: { value: string }): boolean {
  const plain = value.replace(/(?<=\d)_(?=\d)/g, "");
  const spellings = [plain, /^\d+$/.test(plain) ? NUMBER_WORDS[Number(plain)] : undefined];
  const texts = [request, request.replace(/(?<=\d)[.,_](?=\d)/g, "")];
  const digits = /^[\d.]+$/.test(plain) ? significantDigits(plain) : "";
  if (
    digits.length > 1 &&
    request
      .match(/(?<!\d)\d+[.,]\d+/g)
      ?.map(significantDigits)
      .includes(digits)
  )
    return true;
  return spellings.some((each) => each && texts.some((text) => mentions(text, each)));
}

/** The same for one amount in any decimal unit: 12.5 and 1250 both give "125". */
export const significantDigits = (number: string | number) =>
  String(number)
    .replace(/\D/g, "")
    .replace(/^0+|0+$/g, "");
