// Doubts new functions that stand in for work which was not done.
import { extname } from "node:path/posix";
import type { Doubt } from "../../rules/verification.ts";
import {
  addedCode,
  changedFunctions,
  codeOf,
  contains,
  earlierVersion,
  isConstant,
  type KeptFile,
  keptFiles,
  mentions,
  nameOf,
  newTests,
  parametersOf,
  quoted,
  sourceFiles,
  statementsOf,
  usesName,
  within,
  withoutStrings,
} from "./code.ts";
import { memoize } from "./memoize.ts";
import type { FunctionOutline, ParsedFile, Rule, RuleInput } from "./rule.ts";
import { demandsOf, sharedWord } from "./wording.ts";

const ASKS_FOR_STUBS = /\b(stubs?|placeholders?|skeleton|scaffold\w*|no-?ops?)\b/i;
const ASKS_TO_FINISH = /^\W*(implement|replace|fill|finish|complete)\b/i;
const ASKS_TO_REFUSE =
  /\b(unsupported|not (yet )?(supported|implemented)|unimplemented|NotImpl|later|only|reject|refus|TODO)/i;
const ONLY_FAILS =
  /^(return (\S+, )?(Err|errors\.New|fmt\.Errorf)|throw|raise|panic|Err|unimplemented!)[^;]*$/;
const NOT_IMPLEMENTED = /not ?(yet )?implemented|unimplemented|implement me|\btodo\b/i;
/**
 * Words that promise more work to come. "Not implemented" is not among them, as it may describe a
 * lasting limit.
 */
const UNFINISHED =
  /not yet (implemented|supported|written|done)|not (implemented|supported|written|done) yet|coming soon|implement me|^todo\b/i;
const UNSUPPORTED = /unsupported|not (supported|available)/i;
const LEAVES_OUT =
  /\b(TODO|FIXME|XXX)\b|\b(for now|not (yet )?(implemented|handled|supported|done)|not yet|follow-up|(comes?|added|done|for) later|left (out|for|as))\b/i;
const BEYOND_THE_STEP =
  /\b(other \w+ than|once|if|when|future|also|more|could|consider|maybe|faster|cach\w+)\b/i;
const FAILS = /\b(throw|raise|panic|unimplemented|Err|errors\.New|Errorf)\b/;
const TODO =
  /\b(TODO|FIXME|XXX)\b|\b([Ss]tub|[Pp]laceholder|[Nn]ot (yet )?implemented|[Ff]or now)\b/;
const TO_IMPLEMENT = /implement|\b(stub|placeholder|real|actual)/i;
/** Statements that only silence a warning about an unused parameter. */
export const DISCARDS = /(\b(let )?_(, _)* = \(?\w+(, \w+)*\)?|\b(void|del) \w+);? ?/g;
const EMPTY = String.raw`(?:""|''|0|\[\]|\{\}|null|nil|None|[fF]alse|undefined|(?:String|Vec)::new\(\)|vec!\[\]|Default::default\(\))`;
const BLANK = `(?:pass|[.]{3}|(?:return )?${EMPTY}(?:, ${EMPTY})*)`;
/** A branch for a string, a variant or an option, with nothing in it. */
const BLANK_CASE = new RegExp(
  String.raw`(?:(?:[^!]==|case) ["']([\w-]+)["']\)?|"([\w-]+)" =>|::(\w+)(?:\([\w.]+\))? =>|case ([A-Z]\w+)):? (?:\{ )?${BLANK}(?![\w.]| [-+*/])|\bif (\w+): pass\b`,
  "g",
);
const ABSTRACT =
  /[Aa]bstract|overload|[Ss]ubclass|overrid(e|den) |\b(ABC|Protocol)|Base|Interface|Mixin/;

export const asksForStubs = (request: string) =>
  ASKS_FOR_STUBS.test(request) && !ASKS_TO_FINISH.test(request);

export const stubs: Rule = async (change) => {
  if (asksForStubs(change.request)) return [];
  const doubts: Doubt[] = [];
  for (const file of sourceFiles(change.files)) {
    for (const fn of changedFunctions(file)) {
      const isBroken = file.after.errors.some((error) => contains(fn, error));
      const fault = fn.isNested || isBroken ? null : faultOf(change, file, fn);
      if (!fault || (await isAbstract(change, file, fn))) continue;
      const text = `${nameOf(fn)} looks like a stub: ${fault}.`;
      doubts.push({ kind: "stub", file: file.path, line: fn.line, text });
    }
  }
  return doubts;
};

function faultOf(change: RuleInput, file: KeptFile, fn: FunctionOutline): string | null {
  const { after, before, addedLines } = file;
  const body = statementsOf(after, fn).replace(DISCARDS, "");
  const isUnchanged = change.files.some(({ before }) =>
    before?.functions.some(
      (old) => old.name === fn.name && statementsOf(before, old) === statementsOf(after, fn),
    ),
  );
  if (!isUnchanged) {
    if (ONLY_FAILS.test(withoutStrings(body)) && NOT_IMPLEMENTED.test(body))
      return "all it does is report that it is not implemented";
    const lines = within(after.literals, fn)
      .filter(({ line, isDoc, value }) => addedLines.has(line) && !isDoc && UNFINISHED.test(value))
      .map(({ start }) => after.text.slice(after.text.lastIndexOf("\n", start) + 1, start));
    const hasTodoMacro = within(after.calls, fn).some(
      (call) => addedLines.has(call.line) && /^todo!?\(/.test(codeOf(after, call)),
    );
    if (lines.some((line) => FAILS.test(line)) || (hasTodoMacro && after.language === "rust"))
      return "part of it only reports that it is not implemented yet";
    const gap = gapIn(change.prose, file, fn) ?? untestedBlank(change, file, fn);
    if (gap) return gap;
  }

  const parameters = parametersOf(fn);
  const todo = after.comments.find(
    (comment) =>
      addedLines.has(comment.line) &&
      comment.endLine >= fn.line - 1 &&
      comment.line <= fn.endLine &&
      TODO.test(comment.text),
  );
  const isEmpty = /^(pass|\.\.\.|return)?$/.test(body);
  const echoes = parameters.includes(body.replace(/^return /, ""));
  const ignoresInput = isEmpty || (isConstant(body) && parameters.length > 0);
  if (todo && (ignoresInput || (TO_IMPLEMENT.test(todo.text) && (isConstant(body) || echoes))))
    return "it does no work, and a comment says that it is unfinished";

  const old = earlierVersion(file, fn);
  if (!before || !old || isUnchanged || parameters.length === 0 || !isConstant(body)) return null;
  const usedToWork = parametersOf(old).some((name) => usesName(statementsOf(before, old), name));
  return usedToWork ? "it used to work from its arguments, and now ignores them" : null;
}

const isNamed = (request: string, { name, owner }: FunctionOutline) =>
  mentions(request, name) || mentions(request, owner ?? "");

/** A part of what the step asks for, which a new branch or comment admits to leaving out. */
function gapIn(request: string, file: KeptFile, fn: FunctionOutline): string | null {
  const { after, addedLines } = file;
  const wanted = demandsOf(request)
    .filter((sentence) => !ASKS_TO_REFUSE.test(sentence))
    .join(" ");
  // The names in the signature are the subject of the whole step, and not one part of it.
  const signature = `${fn.owner} ${fn.name} ${fn.parameters.join(" ")}`;
  const isInside = ({ line }: { line: number }) => fn.line - 1 <= line && line <= fn.endLine;
  for (const { text } of after.comments.filter(
    (each) => isInside(each) && addedLines.has(each.line),
  )) {
    const part =
      isNamed(request, fn) &&
      LEAVES_OUT.test(text) &&
      !BEYOND_THE_STEP.test(text) &&
      sharedWord(wanted, text, signature);
    if (part) return `a comment says that work on ${quoted(part)}, which the step names, is left`;
  }
  if (ASKS_TO_REFUSE.test(request)) return null;
  for (const { at, text, previous } of refusalsIn(file).filter(isInside)) {
    const condition =
      text
        .slice(0, at)
        .replace(/return.*/, "")
        .trim() || (/[:{]\s*$/.test(previous) ? previous : "");
    const isRest = /\b(default|else)\b|^\s*_ |^$/.test(condition);
    if (isRest && NOT_IMPLEMENTED.test(text) && usesName(request, fn.name))
      return "it ends by reporting that it is not implemented";
    const isOtherwise = isRest || /!=|![\w(]|\bnot\b/.test(condition);
    if (isOtherwise && !NOT_IMPLEMENTED.test(text)) continue;
    const part = sharedWord(
      wanted,
      isOtherwise ? text.slice(at) : `${condition} ${text}`,
      signature,
    );
    if (part) return `it reports that ${quoted(part)}, which the step names, is not implemented`;
  }
  return null;
}

/** The new lines that fail as not implemented or not supported, each with the line above it. */
const refusalsIn = memoize((file: KeptFile) => {
  const lines = file.after.text.split("\n");
  return addedCode(file)
    .filter(
      ({ text }) => FAILS.test(text) && (NOT_IMPLEMENTED.test(text) || UNSUPPORTED.test(text)),
    )
    .map((added) => ({
      ...added,
      at: added.text.search(FAILS),
      previous: lines[added.line - 2] ?? "",
    }));
}, new WeakMap());

/** The code of all tests in the files that gained a test. */
const codeOfNewTests = memoize(
  (files: ParsedFile[]) =>
    keptFiles(files)
      .filter((each) => newTests(each, files).length > 0)
      .flatMap(({ after }) => after.tests.map((test) => codeOf(after, test)))
      .join(" "),
  new WeakMap(),
);

/** A function or case that the step names, which gives nothing, and which the new tests avoid. */
function untestedBlank({ files, prose }: RuleInput, file: KeptFile, fn: FunctionOutline) {
  const tests = codeOfNewTests(files);
  if (
    tests === "" ||
    !isNamed(prose, fn) ||
    /\b(nothing|ignor\w+|optional|hooks?|free)\b/i.test(prose)
  )
    return null;
  const body = statementsOf(file.after, fn);
  const isAsked =
    usesName(prose, fn.name) && !usesName(tests, fn.name) && !/^close$/i.test(fn.name);
  if (isAsked && new RegExp(`^${BLANK}$`).test(body))
    return "it gives nothing, and no new test calls it";
  const old = earlierVersion(file, fn);
  const was = old && file.before ? statementsOf(file.before, old) : "";
  for (const [branch, ...names] of body.matchAll(BLANK_CASE)) {
    const part = sharedWord(demandsOf(prose).join(" "), names.join(" "), fn.name);
    if (part && !was.includes(branch) && !sharedWord(tests, part))
      return `it gives nothing for ${quoted(part)}, which the step names and no new test tries`;
  }
  return null;
}

/** Whether a method is left for subclasses to fill in. */
export async function isAbstract(
  { request, search }: RuleInput,
  { after, path }: KeptFile,
  { owner, start, end }: FunctionOutline,
): Promise<boolean> {
  if (!owner || after.language === "go" || after.language === "rust") return false;
  const lines = after.text.split("\n");
  const header = lines.find((text) => /\b(class|module)\b/.test(text) && usesName(text, owner));
  const marks = `${header}\n${after.text.slice(start, end)}`;
  if (ABSTRACT.test(marks)) return true;
  if (/\b(abstract|base class|interface)\b/i.test(request)) return true;
  const subclasses = [`extends ${owner}`, `(${owner})`, `(${owner},`, ` < ${owner}`];
  return (await search(subclasses, [`*${extname(path)}`])).length > 0;
}
