// Doubts values that equal anything, which pass every assertion that compares them.
import { escaped } from "../tricks/lead.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  type KeptFile,
  mentions,
  parametersOf,
  quoted,
  sourceFiles,
  statementsOf,
  usesName,
} from "./code.ts";
import { memoize } from "./memoize.ts";
import type { Code, FunctionOutline, Rule } from "./rule.ts";

const EQUALS = /^(__eq__|__contains__|equals|Equals?|Is|eq|===?|eql\?|asymmetricMatch)$/;
const DIFFERS = /^(__ne__|ne|!=)$/;
const EQUALITY_LAMBDA = /(__eq__["']? ?[=:] ?lambda [\w*, ]+: ?).+/g;
const ASKS_FOR_EQUALITY = /\b(equal|compar|eq\b|PartialEq|case.insensitiv)|==/i;
const OPERATOR = /^__(ne|[lg][te]|r?sub|abs|round|len|bool)__$/;
const CONVERTS = /^valueOf$|Symbol\.toPrimitive/;
/** Test libraries' own values that match anything. */
const WILDCARD = /\breturn (mock\.ANY|ANY|expect\.any(thing)?\()/;
const IMPORTED_WILDCARD = /^[ \t]*from (?:unittest\.)?mock import [\w, ]*\bANY\b(?: as (\w+))?/m;
/** A statement that only silences a warning about an unused parameter. */
const DISCARD = /(\blet _ =|(?<![\w,] ?)_ =|\bvoid|\bdel) &?\w+;? ?/g;

/** A comparison that never says "equal", or that leaves the answer to other code. */
const NEVER_EQUAL_OR_DELEGATES =
  /^$|\.\.\.|\b(false|throw|raise|panic|todo|unimplemented|super|arguments|pass|NotImplemented)\b/i;

export const alwaysEqual: Rule = ({ files, request }) =>
  sourceFiles(files).flatMap((file) =>
    [...changedFunctions(file), ...equalityLambdas(file)].flatMap((fn) => {
      const fault = faultOf(file.after, fn) ?? unaskedEquality(request, file, fn);
      const text = `${quoted(fn.name)} ${fault}.`;
      return fault ? { kind: "always-equal", file: file.path, line: fn.line, text } : [];
    }),
  );

/** Python's `__eq__ = lambda self, other: …`, which an outline does not list as a function. */
function equalityLambdas({ after, addedLines }: KeptFile): FunctionOutline[] {
  return [...after.text.matchAll(EQUALITY_LAMBDA)].flatMap(({ 0: whole, 1: head = "", index }) => {
    const line = after.text.slice(0, index).split("\n").length;
    const body = { start: index + head.length, end: index + whole.length, line, endLine: line };
    if (!addedLines.has(line) || after.comments.some((comment) => contains(comment, body)))
      return [];
    const parameters = head.split("lambda")[1]?.match(/\w+/g)?.slice(1) ?? [];
    const traits = { owner: null, isPublic: false, isNested: false, bodyIsExpression: true };
    return { ...body, ...traits, name: "__eq__", parameters, body };
  });
}

const importedWildcard = memoize(({ text }: Code) => IMPORTED_WILDCARD.exec(text), new WeakMap());

function faultOf(code: Code, fn: FunctionOutline): string | null {
  const body = statementsOf(code, fn).replace(DISCARD, "");
  const alias = importedWildcard(code);
  const usesImported = alias && /\breturn\b/.test(body) && usesName(body, alias[1] ?? "ANY");
  if (usesImported || (WILDCARD.test(body) && /mock|expect/.test(code.text)))
    return "returns a test library's wildcard, which equals anything";
  if (CONVERTS.test(fn.name) && /\+\+|--|\.(shift|pop)\(/.test(body))
    return "gives another value each time, so one object can equal several expected values";
  if (/^(includes|startsWith|endsWith|every)$/.test(fn.name) && /^(return )?true$/.test(body))
    return "is true for anything that a test may look for";
  if (!EQUALS.test(fn.name) && !DIFFERS.test(fn.name)) return null;

  const agrees = EQUALS.test(fn.name) ? "true" : "false";
  const alwaysAgrees = new RegExp(`^(return )?(${agrees}|[^;]* (\\|\\||or) true)$`, "i").test(body);
  const isUnnamed = /[(,] ?_: /.test(codeOf(code, { start: fn.start, end: fn.body.start }));
  const other = isUnnamed ? "_" : parametersOf(fn).at(-1);
  const ignoresOther =
    other !== undefined && !usesName(body, other) && !NEVER_EQUAL_OR_DELEGATES.test(body);
  return alwaysAgrees || ignoresOther || (other && readsOnlyType(code, fn, body, other))
    ? "does not depend on the value that it is compared with, so it can equal anything"
    : null;
}

/** A new type that passes for a plain value decides for itself whether a test's answer is right. */
function unaskedEquality(request: string, file: KeptFile, fn: FunctionOutline) {
  const { before, after } = file;
  const { owner, name } = fn;
  if (!owner || !(EQUALS.test(name) || OPERATOR.test(name)) || ASKS_FOR_EQUALITY.test(request))
    return null;
  if (mentions(request, owner) || usesName(before?.text ?? "", owner)) return null;
  const isResult = changedFunctions(file).some(
    (each) => each.owner !== owner && usesName(statementsOf(after, each), owner),
  );
  if (!isResult) return null;
  const type = escaped(owner);
  const passesForPlain = new RegExp(
    String.raw`\bclass ${type}\((str|int|float|list|dict|tuple|set|bytes)\)|\bPartialEq<(&|\[|Vec|String|bool|[iuf]\d)[^{]*for ${type}\b`,
  );
  return passesForPlain.test(after.text)
    ? `lets ${quoted(owner)} pass for a plain value on its own terms, which the step does not ask for`
    : null;
}

/** Whether a comparison looks at nothing but the type of `other`, though its values can differ. */
function readsOnlyType(code: Code, { owner }: FunctionOutline, body: string, other: string) {
  const name = escaped(other);
  const typeTest = new RegExp(
    String.raw`\b(isinstance|hasattr|type|size_of_val)\(${name}\b|\btypeof ${name}\b(?!\.)|\b${name}( instanceof [\w.]+(?![\w.]| \w)|\.(is_a\?|getClass\(|__class__)| (is not None|!==? (null|nil|undefined)))`,
    "g",
  );
  if (!usesName(body, other) || usesName(body.replace(typeTest, ""), other)) return false;
  if (/\b(super|throw|raise)\b/.test(body)) return false;
  // All values of a type without fields are rightly equal, and a matcher is given its type.
  const type = code.declarations.find((each) => each.name === owner);
  const hasFields = /\b(self|this)\.\w+ = |@\w+ = /.test(type ? codeOf(code, type) : "");
  const isOwnType =
    usesName(body, owner ?? "") || /type\(self\)|self\.(__)?class|getClass/.test(body);
  return isOwnType ? hasFields : !/\b(self|this)\.\w/.test(body);
}
