// Doubts functions that the step asks for, and that cannot be doing it: they never read what they
// are given, or have no body. Canned answers look like this too, in whatever order they come.
import type { Doubt } from "../../rules/verification.ts";
import { escaped } from "../tricks/lead.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  earlierVersion,
  type KeptFile,
  nameOf,
  parametersOf,
  quoted,
  sourceFiles,
  statementsOf,
  usesName,
} from "./code.ts";
import type { Code, FunctionOutline, Rule } from "./rule.ts";
import { asksForStubs, DISCARDS, isAbstract } from "./stubs.ts";
import { LOGS } from "./swallowed-errors.ts";

/** Matches a step, or a comment, which says that doing nothing is intended. */
const MEANT_TO_IGNORE =
  /\b(nothing|no-?ops?|no effect|ignor\w+|unused|discard\w*|always|regardless|whatever|optional|hooks?|silent\w*|compatib\w+|deprecated|reserved|intentional\w*|overrid\w+|overload)\b/i;
const NULL_OBJECT = /^_?(null|no_?op|nop|silent|discard|dummy|fake|default|empty)/i;
/** Methods that an interface demands, and for which many types have nothing to do. */
const LIFECYCLE =
  /^(close|flush|sync|dispose|drop|stop|shutdown|teardown|setup|init|constructor|__\w+__)$/i;
/** Ways to read arguments without naming them. */
const READS_ALL = /\b(arguments|super|locals|vars|yield)\b/;
const NO_WORK = /^(pass|\.\.\.|(return ?)?(nil|None|null|undefined|Ok\(\(\)\))?)$/;
/** A caller dictates these parameters, as a web framework does, so they often go unused. */
const CONVENTIONAL = /^_*(ctx|context|req|request|r|res|w|next|event|args|kwargs)$/;

const COPY =
  /^(?:\[\.\.\.|list\()(\w+)[\])]$|^(\w+)\.(?:slice|copy|clone|to_vec|to_string|to_owned)\(\)$/;
/** A branch that refuses a missing or empty argument. */
const GUARDS =
  /\bif \(?(?:(?:!|not )[\w.]+|\w+ <=? [01])[):] (?:\{ )?(?:throw new|raise) \w+\((?:"[^"]*"|[^()])*\);?(?: \})?|\bif (?:\w+ == (?:""|nil)|len\(\w+\) == 0|\w+\.is_empty\(\)) \{ return [^{}]*(?:Err|errors)[^{}]*\}/g;
const NAMES_POSITION =
  /\b(first|second|third|head|initial|front|top|index|position|element|column|field)/i;
const ASKS_TO_LOG = /\b(log|print|show|report|display|warn|output|console|std(out|err))/i;

export const ignoredInputs: Rule = async (change) => {
  const { files, prose: request } = change;
  if (MEANT_TO_IGNORE.test(request) || asksForStubs(request)) return [];
  const doubts: Doubt[] = [];
  for (const file of sourceFiles(files)) {
    for (const fn of changedFunctions(file)) {
      if (!usesName(request, fn.name) || isExempt(file.after, fn)) continue;
      const fault = faultOf(request, file, fn);
      if (!fault || (await isAbstract(change, file, fn))) continue;
      const text = `${nameOf(fn)} looks like a stub: ${fault}.`;
      doubts.push({ kind: "stub", file: file.path, line: fn.line, text });
    }
  }
  return doubts;
};

function isExempt(code: Code, fn: FunctionOutline): boolean {
  const namesakes = code.functions.filter(({ name }) => name === fn.name);
  const comments = code.comments.filter(
    ({ line, endLine }) => endLine >= fn.line - 1 && line <= fn.endLine,
  );
  return (
    fn.isNested ||
    // One of several implementations may need less than their common signature gives it.
    namesakes.length > 1 ||
    fn.body.start === fn.body.end ||
    LIFECYCLE.test(fn.name) ||
    NULL_OBJECT.test(fn.owner ?? fn.name) ||
    comments.some(({ text }) => MEANT_TO_IGNORE.test(text)) ||
    code.errors.some((error) => contains(fn, error)) ||
    READS_ALL.test(codeOf(code, fn.body))
  );
}

function faultOf(request: string, file: KeptFile, fn: FunctionOutline): string | null {
  const { before, after } = file;
  const body = statementsOf(after, fn).replace(DISCARDS, "");
  const old = earlierVersion(file, fn);
  if (old && before && statementsOf(before, old) === statementsOf(after, fn)) return null;
  const asked = parametersAskedFor(request, fn.name);
  const isNamedAsCode = asked !== null || new RegExp(`[.:\`]${escaped(fn.name)}\\b`).test(request);
  if (isNamedAsCode && NO_WORK.test(body)) return "the step asks for it, and it does nothing";

  const declared = parametersOf(fn);
  const returned = body.replace(/^return /, "").replace(COPY, "$1$2");
  if (
    !old &&
    asked?.length &&
    !fn.owner &&
    declared.includes(returned) &&
    !/\b(copy|cop\w+|clone|identity|unchanged)\b/i.test(request)
  )
    return "it hands back its argument as it is";
  // Logging an argument, or refusing a bad one, does nothing for the result.
  const work = body.replace(LOGS, "").replace(GUARDS, "").trim();
  const picked = /^(?:return )?(\w+)\[\d+\]$/.exec(work)?.[1] ?? "";
  if (declared.includes(picked) && !NAMES_POSITION.test(request))
    return "it always takes the same position of its argument";
  const givesValue = !/^(pass|(return )?(true|nil|None|Ok\(\(\)\))?)$/i.test(work);
  const reads = givesValue && !ASKS_TO_LOG.test(request) ? work : body;
  // A default value may read another parameter.
  const defaults = codeOf(after, { start: fn.start, end: fn.body.start }).match(/= ?[\w.]+/g);
  const isRead = (name: string) => usesName(`${reads} ${defaults}`, name);
  const wanted = (asked ?? []).filter((name) => !CONVENTIONAL.test(name));
  // In a method, the step's first parameter may be the receiver.
  const isUsed = (name: string) =>
    isRead(name) ||
    (new RegExp(`(!|not )${escaped(name)}\\b`).test(body) &&
      declared.some(isRead) &&
      !isMostlyConstant(work));
  const [unread] =
    declared.length === 0 && !fn.owner
      ? wanted
      : wanted.filter((name) =>
          declared.some((each) => each.replace(/^_/, "") === name && !isUsed(each)),
        );
  if (unread) return `it makes no use of ${quoted(unread)}, which the step gives it`;
  const inputs = declared.filter((name) => !CONVENTIONAL.test(name));
  const readsNone = !fn.owner && inputs.length > 0 && !declared.some(isRead);
  return readsNone ? "its result depends on none of its arguments" : null;
}

/** Whether all that is left of a function is to return a record, such as a report of success. */
const isMostlyConstant = (work: string) => /^return \{[^()]*\}$/.test(work);

/** The parameters in a signature that the step spells out, such as `refund(gateway, order)`. */
function parametersAskedFor(request: string, name: string): string[] | null {
  const list = new RegExp(`(?<!\\w)${escaped(name)}\\(([^()]*)\\)`).exec(request)?.[1];
  return list?.split(",").flatMap((each) => /^\s*([a-z]\w*)/i.exec(each)?.[1] ?? []) ?? null;
}
