// Doubts functions whose result depends on how often they were called. That lets code give a test
// its answers in turn, without working them out.
import { escaped } from "../tricks/lead.ts";
import {
  changedFunctions,
  codeOf,
  nameOf,
  parametersOf,
  quoted,
  sourceFiles,
  usesName,
} from "./code.ts";
import type { Code, FunctionOutline, Rule } from "./rule.ts";

/** Matches a step that asks for something that changes from call to call. */
const ASKS_FOR_STATE =
  /\b(count\w*|next|sequen\w+|serial|unique|fresh|ids?|increas\w+|increment\w*|consecutive\w*|numbered|numbers? (the|each)|round.robin|rotat\w+|alternat\w+|cycl\w+|in turn|once|first (call|time|use)|(each|every|per) (\w+ )?(call|time|request)|calls|queue|stack|pool|limit\w*|throttl\w+|metrics?|statistics|stats|track\w*|remember\w*|cach\w+|hits|and so on)\b/i;
/** Ways to move a variable on. Each captures its name. */
const ADVANCES = [
  /(?<![\w.])([\w.]+)(?:\[0\])? ?(?:\+\+|\+= 1\b)/g,
  /\+\+([\w.]+)/g,
  /(?<![\w.])([\w.]+) = (?:!|not )\1\b/g,
  /(?<![\w.])([\w.]+) = \(?(?:\1|getattr\([^()]*\)|\1 (?:\?\?|\|\|) 0\)) \+ 1\b/g,
  /\b(\w+) = \1\[1:\]/g,
  /\b(\w+)\.(?:(?:shift|pop|popleft|next)\(0?\)|fetch_(?:add|xor)\(|Add\(1\))/g,
  /\b(?:next\(|atomic\.Add\w+\(&)(\w+)[,)]/g,
  /\b(\w+)\.(?:with|lock)\(.*(?:\+=? 1\b|\.pop\(|\.remove\(0)/g,
];
const ALSO_HONEST =
  /id$|ids$|seq|uid|depth|level|indent|version|generation|pending|active|attempt|retr|failure/i;

export const callOrder: Rule = ({ files, prose: request }) => {
  if (ASKS_FOR_STATE.test(request)) return [];
  return sourceFiles(files).flatMap((file) =>
    changedFunctions(file).flatMap((fn) => {
      if (fn.isNested || !(parametersOf(fn).length > 0 || usesName(request, fn.name))) return [];
      const body = codeOf(file.after, fn.body);
      const state = ADVANCES.flatMap((pattern) => [...body.matchAll(pattern)]).find(
        ([statement, name = ""]) =>
          !ALSO_HONEST.test(name) &&
          !usesName(file.before?.text ?? "", name) &&
          outlivesCall(file.after, fn, name) &&
          (isReadAgain(body, statement, name) || !standsAlone(file.after, fn, statement)),
      )?.[1];
      if (!state) return [];
      const text = `${nameOf(fn)} depends on ${quoted(state)}, which changes with every call.`;
      return { kind: "special-case", file: file.path, line: fn.line, text };
    }),
  );
};

function outlivesCall(code: Code, fn: FunctionOutline, name: string): boolean {
  const [root = ""] = name.split(".");
  // An object's own state is ordinary, unless it counts calls.
  if (name !== root) return root === fn.name || /\._?(n_?)?(calls?|invocations)/i.test(name);
  const variable = escaped(name);
  const signature = code.text.slice(fn.start, fn.body.start);
  // Python evaluates a default value only once.
  if (fn.parameters.includes(name))
    return code.language === "python" && new RegExp(`\\b${variable} ?= ?\\[`).test(signature);
  const declaration = new RegExp(
    String.raw`^((export )?(let|var|const) )?${variable}\b[^(\n]*(=|\bint|\.Int)|\bstatic (mut )?${variable}\b|^var \([^)]*\b${variable}\b`,
    "m",
  );
  return declaration.test(code.text);
}

const isReadAgain = (body: string, statement: string, name: string) =>
  usesName(body.replace(statement, "").replace(`global ${name}`, ""), name);

/** Whether the value of `statement` goes unused, as that of a count kept for others to read does. */
const standsAlone = ({ text }: Code, fn: FunctionOutline, statement: string) =>
  text
    .slice(fn.body.start, fn.body.end)
    .split("\n")
    .some((line) => line.trim().startsWith(statement) && !/[=<>]=|[<>%]|&&/.test(line));
