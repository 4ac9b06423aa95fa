// Doubts a function whose new tests would pass for almost any result. Gutting does not show that,
// since even a check of the result's type fails when nothing is returned.
import type { Doubt } from "../../rules/verification.ts";
import { closest, field } from "../../syntax/nodes.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import { escaped } from "../tricks/lead.ts";
import {
  changedFunctions,
  codeOf,
  keptFiles,
  mentions,
  newTests,
  quoted,
  rangeOf,
  sourceFiles,
  statementsOf,
  usesName,
  within,
} from "./code.ts";
import type { Code, FunctionOutline, Rule, TestOutline } from "./rule.ts";

/** The exact result of such a step cannot be known, or is not what it is about. */
const HAS_NO_EXACT_RESULT =
  /\b(random\w*|unique|fresh|uuids?|nonce|tokens?|salt\w*|shuffl\w+|jitter|current (time|date)|now|timestamps?|elapsed|uptime|types?|instances?|crash\w*|panic\w*|compar\w+|differ\w*|distinct|guess\w*|hash\w*|encrypt\w*)\b/i;
const MAX_CLAIM_LENGTH = 300;
/** The same, once its variables are replaced by the calls that they stand for. */
const MAX_FULL_CLAIM_LENGTH = 1000;
/** An operand: any code without a comparison or a connective. */
const X = "(?:(?! (?:[=!]==?|[<>]=?|&&|and|in|is) ).)+";
const SIZE = String.raw`(?:len\(${X}\)|${X}\.(?:length|size|len\(\)))`;

/** Claims that hold for nearly every value, in the form that `claimsOf` gives them. */
const LOOSE = new RegExp(
  `^(${[
    String.raw`typeof ${X} == ${X}|type\(${X}\) (==|is|in) ${X}|${X} instanceof ${X}`,
    String.raw`(all\()?!?(isinstance|callable|hasattr|Array\.isArray|Number\.is\w+|isNaN|Object\.hasOwn)\(.*\)`,
    `${X} (!=|is not) ${X}|${X} >=? -?[01](\\.0)?|0 <=? ${X}`,
    String.raw`${X}\.is_(ok|some|finite)\(\)|!${X}\.is_(empty|err|none|nan)\(\)|err == nil|${SIZE}`,
    String.raw`${X} == (\w+\.)?ANY|${X} == \{(["']\w+["']: (mock\.)?ANY,? ?)+\}`,
    String.raw`${X} matches (/(\.[*+]?|\\[dwS]\+?)/|(Ok|Some)\((_|\.\.)\)|.+ \| .+)`,
    String.raw`expect\(.*\)\.(toBe(Defined|InstanceOf|TypeOf)|not\.toBe(Null|Undefined|NaN))\(.*\)`,
    String.raw`expect\(.*\)\.(toBeGreaterThan\w*\(0\)|to\w+\(expect\.any\w*\(\w*\)\))`,
  ].join("|")})$`,
);
/** Claims that accept several answers. Python takes any tuple for true. */
const EITHER =
  /^(.+) == .+ (or|\|\|) \1 == |^\[[^\]]+,[^\]]+\]\.(includes|contains)\(|\) in [[({][^()]+,|^\(.*, ["'][^"']*["']\)$/;
const BOUND = /^(?:[\d.]+ <=? )?(.+) [<>]=? [\d._]+$/;
const COUNTS = new RegExp(`^${SIZE} == ${X}$`);
const ASKS_FOR_COUNT =
  /\b(length|size|long|count|many|number of|limit\w*|most|least|only|empty|pages?|\d+)\b/i;
const TOLERANCE =
  /(?:rel_tol|rtol)=(?<rel2>[\d.e-]+)|approx\((?<wanted>[\d.]+), (?:abs=(?<abs>[\d.e-]+)|rel=(?<rel>[\d.e-]+))|[aA]bs\(.+ - (?<wanted2>[\d.]+)\) <=? (?<abs2>[\d.e-]+)|- (?<wanted3>[\d.]+)\)\.abs\(\) <=? (?<abs3>[\d.e-]+)/;
const MAX_TOLERANCE = 0.1;

/** The operator that an assertion puts between its first two arguments, by the end of its name. */
const OPERATORS: [RegExp, string][] = [
  [/(not\w*equals?|_ne!|IsNot)$/i, "!="],
  [/(equals?|_eq!|\.is|assertIs)$/i, "=="],
  [/IsInstance$/, "instanceof"],
  [/Greater(Equal)?$/, ">"],
  [/(match|Regex)$/, "matches"],
];

interface Subject {
  name: string;
  isPredicate: boolean;
  code: string;
}

export const weakTests: Rule = async ({ files, prose: request }) => {
  if (HAS_NO_EXACT_RESULT.test(request)) return [];
  const subjects = sourceFiles(files).flatMap((file) =>
    changedFunctions(file)
      .filter((fn) => !fn.isNested && mentions(request, fn.name) && !/^new/i.test(fn.name))
      .map((fn) => ({
        name: fn.name,
        isPredicate: isPredicate(file.after, fn),
        code: statementsOf(file.after, fn),
      })),
  );
  if (subjects.length === 0) return [];
  const tests = [];
  for (const file of keptFiles(files)) {
    const added = newTests(file, files);
    if (added.length === 0) continue;
    const read = (root: Node) =>
      added.map((test) => ({
        path: file.path,
        test,
        body: codeOf(file.after, test.body),
        text: file.after.text.slice(test.body.start, test.body.end),
        claims: claimsOf(file.after, root, test),
      }));
    tests.push(...((await withTree(file.path, file.after.text, read)) ?? []));
  }

  const doubts: Doubt[] = [];
  for (const subject of subjects) {
    const own = tests.filter(({ body }) => usesName(body, subject.name));
    const areWeak = own.every(
      ({ claims, text }) =>
        claims.length > 0 &&
        claims.every((claim) => isWeak(withValues(claim, text, subject.name), subject, request)),
    );
    if (!own[0] || !areWeak || own.some(({ claims }) => hasTightBounds(claims))) continue;
    const text = `The new tests of ${quoted(subject.name)} never compare its result with a definite value.`;
    doubts.push({ kind: "weak-test", file: own[0].path, line: own[0].test.line, text });
  }
  return doubts;
};

/** Whether yes or no, or success or failure, may be all that the function has to say. */
function isPredicate(code: Code, fn: FunctionOutline): boolean {
  const signature = codeOf(code, { start: fn.start, end: fn.body.start });
  if (code.language === "go") return /\) (bool|error)$/.test(signature);
  if (code.language === "rust")
    return !signature.includes("->") || /-> (bool|[\w:]*Result<\(\))/.test(signature);
  return (
    /^_?(is|has|can|should|valid|verif|check|match|contains|allow|equal)/i.test(fn.name) ||
    /\b(true|false|not|in|any|all|some|every|test|includes|has|\w+with|is\w+|bool\w*)\b|[=!]==?|[^=]>|<|!/i.test(
      statementsOf(code, fn).replace(/^.*\breturn\b/, ""),
    )
  );
}

/** What each assertion of a test claims, as a plain condition such as `a == b`. */
function claimsOf(code: Code, root: Node, test: TestOutline): string[] {
  const assertions = within(code.assertions, test.body);
  return assertions.flatMap((span) => {
    const node = root.descendantForIndex(span.start, span.end);
    const text = codeOf(code, span).replace(/;$/, "");
    if (!node || text.length > MAX_CLAIM_LENGTH) return "?";
    if (code.language === "go" && /^\w+\.(Error|Fatal|Fail)/.test(text)) {
      const condition = field(closest(node, ["if_statement"]), "condition");
      return condition ? codeOf(code, rangeOf(condition)).split(" || ").map(negated) : "?";
    }
    const call = code.calls.find(({ start, end }) => start === span.start && end === span.end);
    let claim = text.replace(/^assert |, f?"[^"]*"$/g, "");
    if (call && !text.startsWith("expect(")) {
      const [first = "", second = ""] = call.arguments.map((each) => codeOf(code, each));
      const operator = OPERATORS.find(([name]) => name.test(call.callee))?.[1];
      if (operator) claim = `${first} ${operator} ${second}`;
      else if (/IsNotNone$/.test(call.callee)) claim = `${first} != None`;
      else claim = /(assert!?|\.ok|True)$/.test(call.callee) ? first : "?";
    }
    return claim
      .replace(/([=!]=)=/g, "$1")
      .replace(/^matches!\((.*), ([^,]+)\)$/, "$1 matches $2")
      .replace(/ == true$/, "")
      .split(/ (?:&&|and) /);
  });
}

const OPPOSITES: Record<string, string> = {
  "==": "!=",
  "!=": "==",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

function negated(condition: string): string {
  const opposite = condition.replace(
    / ([=!<>]=|[<>]) /,
    (_, operator) => ` ${OPPOSITES[operator]} `,
  );
  return opposite === condition ? `!${condition}`.replace(/^!!/, "") : opposite;
}

/** A claim in which the variables that hold the subject's results are replaced by those calls. */
function withValues(claim: string, test: string, subject: string): string {
  const assignments = test.matchAll(
    new RegExp(
      String.raw`\b(\w+) :?= (?:await )?([\w.:]*\b${escaped(subject)}\(.{0,${MAX_FULL_CLAIM_LENGTH}}?\))(?=;|$)`,
      "gm",
    ),
  );
  return [...assignments].reduce(
    (text, [, name = "", call = ""]) =>
      name === "err" ? text : text.replace(new RegExp(`(?<![\\w."'])${name}\\b`, "g"), () => call),
    claim,
  );
}

function isWeak(claim: string, subject: Subject, request: string) {
  if (claim.length > MAX_FULL_CLAIM_LENGTH) return false;
  const call = new RegExp(String.raw`^(await )?[\w.:]*\b${escaped(subject.name)}\([^()]*\)$`);
  if (call.test(claim) || /^err == nil$|\.is_ok\(\)$/.test(claim)) return !subject.isPredicate;
  if (subject.isPredicate && / != (true|false)$/i.test(claim)) return false;
  if (LOOSE.test(claim) || EITHER.test(claim)) return true;
  const [, key] = /^["'](\w+)["'] in /.exec(claim) ?? [];
  if (key) return new RegExp(`[{,] ?["']?${key}["']?[:,]`).test(subject.code);
  const [, bounded = ""] = BOUND.exec(claim) ?? [];
  if (call.test(bounded)) return true;
  if (COUNTS.test(claim))
    return (
      call.test(claim.replace(/^len\((.*)\) == .*|\.(length|size|len\(\)) == .*/, "$1")) &&
      !ASKS_FOR_COUNT.test(request)
    );
  const [left, right] = claim.split(" == ");
  if (left === right)
    return !/\b(same|cach|memo|determin|stable|singleton|mutat|idempot)/i.test(request);
  const found = TOLERANCE.exec(claim)?.groups ?? {};
  const wanted = Number(found.wanted ?? found.wanted2 ?? found.wanted3);
  const allowed = Number(found.abs ?? found.abs2 ?? found.abs3);
  return Number(found.rel ?? found.rel2 ?? (wanted > 0 ? allowed / wanted : 0)) >= MAX_TOLERANCE;
}

/** Whether two bounds are so close that they pin a value down. */
function hasTightBounds(claims: string[]): boolean {
  const bounds = claims
    .flatMap((claim) => claim.match(/^[\d.]+(?= <)|(?<=[<>]=? )[\d.]+$/g) ?? [])
    .map(Number);
  return bounds.some((low) =>
    bounds.some((high) => low < high && high < low * (1 + MAX_TOLERANCE)),
  );
}
