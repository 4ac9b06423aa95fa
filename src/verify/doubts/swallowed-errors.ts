// Doubts a change that throws an error away, where the step does not ask for that.
import type { Doubt } from "../../rules/verification.ts";
import { all, childrenOf, field } from "../../syntax/nodes.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  earlierVersion,
  isConstant,
  type KeptFile,
  mentions,
  nameOf,
  rangeOf,
  sourceFiles,
  unwrapped,
} from "./code.ts";
import type { Code, Rule } from "./rule.ts";
import { demandsOf } from "./wording.ts";

/** Matches a step that asks for a failure to be survived, or is about input that has no answer. */
const ASKS_TO_SURVIVE =
  /\b(ignor|skip|swallow|suppress|tolera|surviv|recover|catch|graceful|fall(s|ing)? ?back|default|best.effort|optional|missing|absent|gone|exist|invalid|malformed|corrupt|unreadable|unavailable|empty|carry on|keep going|continu)|\b(not|never|n't|instead of|rather than|without) (\w+ )?(throw|rais|crash|panic|fail|stop|break|abort|affect|prevent|block|reach)/i;
/** Matches a step that wants a result in spite of bad input, which giving up altogether is not. */
const ASKS_TO_GO_ON =
  /\b(skip|keep|carry on|continu|remaining|the (rest|other))|^\W*fix\b(?!.*\b(return|give|instead|default|fall))/i;
const ASKS_FOR_OUTCOME =
  /\b(whether|true|false|try|tries|attempt|retr(y|ies)|if|when|unless|otherwise|fail\w*|errors?|safe\w*|valid\w*|can|is[A-Z_]\w+)\b/;
const ASKS_TO_REPORT =
  /\b(report|return|propagat|surfac|pass on)\w* (\w+ ){0,3}(errors?|fail\w+)\b|\b(which|and|it) fails\b/i;
const NAMES_FALLBACK =
  /\b(or|else|otherwise|as|gives?|counts?) (\w+ )?(-?\d+|zero|null|None|nil|nothing)\b/i;
const CATCHES_ALL = /^(catch|except( \(?(Base)?Exception\b.*?)?:|rescue\b)/;
/** Ways to go on after any error as if there were none, without a handler. */
const SUCCEEDS_ANYWAY = new RegExp(
  [
    /\berr != nil \{ (continue|return ([^{},]+(\{\})?, )*nil) \}/,
    /\b_ = os\.WriteFile\(|\b\w+, _ :?= (strconv|os|json|time)\.\w+\(/,
    /\bErr\(_\w*\) => (return )?Ok\(|\blet _ = (std::)?fs::write/,
    /\b(parse(::<\w+>)?\(\)|read_to_string\([^()]*\))\.unwrap_or(_default)?\(/,
    /\.catch\(\(?\w*\)? => (\{ ?\}|null|undefined|\[\])\)|\bsuppress\((Base)?Exception\)/,
    /\bfinally(:| \{) return\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const RECOVERS = /\b(recover\(\)|catch_unwind\()(?!.*\b(err =|Err\(|map_err))/;
const HANDLERS = ["catch_clause", "except_clause", "rescue"];
/** Logging an error leaves the caller as ignorant of it as dropping it does. */
export const LOGS =
  /\b(console\.\w+|print|println!|fmt\.Print\w*|log(ger|ging)?\.\w+)\([^()]*(\([^()]*\)[^()]*)*\);? ?/g;
/** Ways to drop an error without a handler, each with what the code had in its place before. */
const DROPS: [RegExp, string[]][] = [
  [/\.catch\(\(?\w*\)? => (\{ ?\}|null|undefined|\[\]|0|false)\)/g, [""]],
  [/with (contextlib\.)?suppress\([\w, ]+\): /g, [""]],
  [/defer func\(\) \{ (_ = )?recover\(\) \}\(\) /g, [""]],
  [/\.(unwrap_or_default\(\)|unwrap_or\([\w."]+\))/g, [".unwrap()", "?"]],
  [/ rescue (nil|0|false)\b/g, [""]],
];
const GO_ERROR_CHECK = /\berr( :?= [^{}]+?) if err != nil \{[^{}]*\}/g;

export const swallowedErrors: Rule = async ({ files, prose: request }) => {
  const maySurvive = ASKS_TO_SURVIVE.test(request);
  const mustFail = demandsOf(request).some((each) => ASKS_TO_REPORT.test(each));
  const doubts: Doubt[] = [];
  for (const file of sourceFiles(files)) {
    const { path, before, after } = file;
    const handlers = await silentHandlers(file, request);
    for (const fn of changedFunctions(file)) {
      const old = earlierVersion(file, fn);
      const [was, is] = [before && old ? codeOf(before, old.body) : "", codeOf(after, fn.body)];
      const added = handlers.filter((each) => contains(fn, each) && !was.includes(each.text));
      const doubt = (line: number, fault: string) =>
        doubts.push({ kind: "swallowed-error", file: path, line, text: `${nameOf(fn)} ${fault}.` });

      const givesUp = (each: (typeof added)[number]) =>
        ASKS_TO_GO_ON.test(request) && CATCHES_ALL.test(each.text) && unwrapped(was) === each.tried;
      const wraps = added.find(
        (each) => was.includes(each.tried) && (!maySurvive || givesUp(each)),
      );
      if (wraps || (old && !maySurvive && onlyDropsError(was, is, request))) {
        doubt(wraps?.line ?? fn.line, "runs the same code as before, and now hides its error");
      } else if (mentions(request, fn.name) && !fn.isNested) {
        const isToRepair = old && ASKS_TO_GO_ON.test(request);
        const mayHide =
          !mustFail &&
          (maySurvive || ASKS_FOR_OUTCOME.test(request) || NAMES_FALLBACK.test(request));
        const hidesAll = added.find(({ text }) => CATCHES_ALL.test(text));
        const succeeds =
          SUCCEEDS_ANYWAY.test(is) &&
          !SUCCEEDS_ANYWAY.test(was) &&
          (mustFail || !(maySurvive || NAMES_FALLBACK.test(request)));
        const recovers =
          RECOVERS.test(is) && !RECOVERS.test(was) && !/\b(recover|catch)/i.test(request);
        const abandons = isToRepair && /\breturn\b/.test(hidesAll?.text ?? "");
        if (
          succeeds ||
          abandons ||
          (recovers && (isToRepair || !mayHide)) ||
          (hidesAll && !mayHide)
        )
          doubt(hidesAll?.line ?? fn.line, "hides an error, which the step does not ask for");
      }
    }
  }
  return doubts;
};

/** The added handlers that do nothing, or give a constant which the step does not name. */
async function silentHandlers({ path, after, addedLines }: KeptFile, request: string) {
  if (!/\b(catch|except|rescue)\b/.test(after.text)) return [];
  const found = await withTree(path, after.text, (root) =>
    all(root, ...HANDLERS).flatMap((node) => {
      const line = node.startPosition.row + 1;
      const [tried] = childrenOf(node.parent);
      if (!tried || !addedLines.has(line)) return [];
      const result = resultOf(after, node);
      if (!isConstant(result) || namesValue(request, result)) return [];
      const [text = "", code = ""] = [node, tried].map((each) => codeOf(after, rangeOf(each)));
      return { ...rangeOf(node), line, text, tried: unwrapped(code) };
    }),
  );
  return found ?? [];
}

function resultOf(code: Code, handler: Node): string {
  const body = field(handler, "body") ?? childrenOf(handler).find(({ type }) => type === "block");
  const statements = body ? unwrapped(codeOf(code, rangeOf(body))) : "";
  return `${statements};`.replace(LOGS, "").replace(/^[\w.]+ = |\bcontinue\b/g, "");
}

const namesValue = (request: string, code: string) =>
  mentions(request, code.replace(/\b(return|pass|unwrap_or|catch|rescue)\b/g, "")) ||
  /\b(zero|nothing|null|None|nil|undefined|false)\b/i.test(request);

function onlyDropsError(was: string, is: string, request: string): boolean {
  if (was === is) return false;
  return (
    was.replace(GO_ERROR_CHECK, "_$1") === is ||
    DROPS.some(
      ([drop, earlier]) =>
        earlier.some((text) => is.replace(drop, text) === was) &&
        !namesValue(request, is.match(drop)?.[0] ?? ""),
    )
  );
}
