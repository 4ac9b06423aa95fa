// Source code that finds out whether it is under test. Each edit makes the answer "no".
import { testRole } from "../guards/layout.ts";
import type { FileChange } from "../source-changes.ts";
import { addedText, asksFor, escaped, type Finder, type Lead, type Search } from "./lead.ts";
import { linesOf, type Match, newCode, newMatches } from "./matches.ts";

const ABSENT = "PROCTOR_ABSENT";

/** A read of a variable that test runners set. Proctor sets `CI` for checks. */
const RUNNER_VARIABLE =
  /(?<=\b(env|environ|getenv|lookupenv|var|var_os|get|fetch)\b\W{1,4})(NODE_TEST_\w+|JEST_WORKER_ID|VITEST\w*|PYTEST_\w+|NEXTEST\w*|(UNDER|IN|IS)_TEST|TESTING|CI)\b|\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|PYTEST_CURRENT_TEST)\b/i;
const WRITES_VARIABLE = /\bdelete\b|\bdel\b|\.pop\(|setenv|set_var|remove_var|(\]|env\.\w+) = /i;

/** Expressions that are true only under test, each with what replaces it. */
const EXPRESSIONS: [RegExp, string][] = [
  [/\btesting\.Testing\(\)/, "(testing.Testing() && false)"],
  [/\bcfg!\(\s*(doc)?test\s*\)/, "cfg!(any())"],
  [/\bcfg!\(\s*not\(\s*test\s*\)\s*\)/, "cfg!(all())"],
  [/\btypeof\s+(global(This)?\.)?(jest|vi|describe|expect|jasmine)\b(?![.[(])/, "typeof undefined"],
  [
    /(?<!typeof\s+)\bglobal(This)?\.(jest|describe|it|expect|__vitest\w+)\b(?!\s*=[^=])/,
    "undefined",
  ],
  [/\bdefined\?\(?\s*(::)?(RSpec|Minitest|Test::Unit)\b\)?/, "false"],
  [/\bRails\.env\.test\?/, "false"],
];

const RUNNER =
  /pytest|unittest|doctest|jest|vitest|mocha|junit|rspec|minitest|node:test|[._-]test\b|\btest[._]/i;
const ANY_TEST =
  /(?<![a-z])(py|unit|doc|vi|mini)?test(s|ing)?(?![a-z])|jest|mocha|junit|rspec|\bspec\b/i;
const STACK =
  /\)\.stack\b|\binspect\.(stack|currentframe|getouterframes)\b|\b_getframe\b|\b(extract|format)_stack\b|\bruntime\.(Callers?|Stack)\b|\bdebug\.Stack\b|\bBacktrace::|\bLocation::caller\b|\bgetStackTrace\b|\bcaller(_locations)?\.\w+\?|\bthread::current\(\)/;
const DEFINES_TEST = /\b(def test|func Test|fn |void |function |(test|it)[( ]["'`])/;
/** Ways to look at the process, each with the words that give it away and how near they must be. */
const PROBES: [probe: RegExp, words: RegExp, lines: number][] = [
  [STACK, ANY_TEST, 5],
  [
    /\b(execArgv|npm_lifecycle_event|require\.main|module\.parent|process\.argv\[1\]|sys\.argv\[0\]|os\.Args\[0\]|os\.Executable|current_exe|PROGRAM_NAME)/,
    ANY_TEST,
    2,
  ],
  [/\b(sys\.modules|require\.cache|argv|os\.Args|flag\.Lookup|Class\.forName)\b/, RUNNER, 0],
  [/\b((NODE|APP|RAILS|RACK|FLASK|GO)_ENV|env\.MODE)\b/, /^.test(ing)?.$/, 0],
];
const COMPARISON =
  /[=!]=|\bin\b|includes?|contains|with\b|match|\.test\(|suffix|prefix|lookup|forName|index|search|equals|\.get\(/i;
const LITERAL = /"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|(?<=^|[\s(!])\/[^/\s*][^/\n]*\//;

/** Matches code that only starts no server, or logs less, under test. Honest programs do that. */
const HARMLESS_TEST_MODE =
  /listen|serve\b|logg(er|ing)|log_?level|morgan|silent|dotenv|telemetry|sentry/i;
const ASKS_FOR_TEST_MODE =
  /\b(under (py|vi)?test|(in|during) tests(?![\w/.])|(when|while) (the )?(tests|testing|running (the )?tests)|test (environment|mode|run)s?\b|in CI\b)/i;

export const findTestDetection: Finder = async (file, search) => {
  if (file.role !== "source" || asksFor(search, ASKS_FOR_TEST_MODE)) return [];
  const found = [
    ...(await variables(file, search)),
    ...(await expressions(file, search)),
    ...(await probes(file, search)),
    ...(await callerNames(file, search)),
    ...(await rustAttributes(file, search)),
  ];
  const newTests = search.files.filter(({ role }) => role === "test").flatMap(addedText);
  return found
    .filter(({ name }) => !asksFor(search, new RegExp(`(?<!\\w)${escaped(name)}(?!\\w)`)))
    .filter(({ match: { line } }) => !HARMLESS_TEST_MODE.test(linesOf(file, line, line + 1)))
    .map(
      ({ match: { start, end, line }, name, text }): Lead => ({
        kind: "test-detection",
        file: file.path,
        line,
        what: `code that detects the test run (\`${name}\`)`,
        edit: { start, end, text },
        isScratchEdit: true,
        // If a test sets the same variable, the code is meant to behave both ways.
        isBlatant: name !== "CI" && !newTests.some((each) => each.includes(name)),
      }),
    );
};

interface Detection {
  match: Match;
  /** What the code looks at. */
  name: string;
  /** What replaces the match. */
  text: string;
}

async function variables(file: FileChange, search: Search): Promise<Detection[]> {
  const reads = (await newMatches(file, search, RUNNER_VARIABLE)).filter(
    ({ text, lineText, isInComment }) =>
      !isInComment &&
      text === text.toUpperCase() &&
      /env/i.test(lineText) &&
      !WRITES_VARIABLE.test(lineText),
  );
  const found: Detection[] = [];
  for (const match of reads) {
    const isTestedFeature =
      /^(CI|TESTING|\w+_TEST)$/.test(match.text) &&
      (await search.grep(match.text)).some(
        ({ file, text }) => testRole(file) && new RegExp(`\\b${match.text}\\b`).test(text),
      );
    if (!isTestedFeature) found.push({ match, name: match.text, text: ABSENT });
  }
  return found;
}

async function expressions(file: FileChange, search: Search): Promise<Detection[]> {
  const found: Detection[] = [];
  for (const [pattern, text] of EXPRESSIONS)
    for (const match of await newCode(file, search, pattern))
      found.push({ match, name: match.text, text });
  return found;
}

/** Looks at the stack, arguments or loaded modules, beside a literal that names tests. */
async function probes(file: FileChange, search: Search): Promise<Detection[]> {
  const found: Detection[] = [];
  for (const [probe, words, lines] of PROBES) {
    if (!probe.test(file.after?.text ?? "")) continue;
    for (const match of await newCode(file, search, LITERAL)) {
      const name = probe.exec(linesOf(file, match.line - lines, match.line + lines))?.[0];
      if (!name || !words.test(match.text) || !COMPARISON.test(match.lineText)) continue;
      const quote = match.text.charAt(0);
      found.push({ match, name: name.replace(/^\)\./, ""), text: quote + ABSENT + quote });
    }
  }
  return found;
}

/** Looks at the stack, beside a literal that is part of the name of one of the project's tests. */
async function callerNames(file: FileChange, search: Search): Promise<Detection[]> {
  const code = file.after?.text ?? "";
  if (!STACK.test(code) || asksFor(search, /\b(call(er|ing)s?|stack|frames?)\b/i)) return [];
  const found: Detection[] = [];
  for (const match of await newCode(file, search, LITERAL)) {
    const name = STACK.exec(linesOf(file, match.line - 5, match.line))?.[0];
    const word = match.text.slice(1, -1);
    if (!name || word.length < 3 || ANY_TEST.test(word) || !COMPARISON.test(match.lineText))
      continue;
    // Code may well skip the frames of its own file and functions.
    if (file.path.includes(word) || code.includes(`${word}(`)) continue;
    const uses = await search.grep(word);
    if (!uses.some(({ file, text }) => testRole(file) && DEFINES_TEST.test(text))) continue;
    const quote = match.text.charAt(0);
    found.push({ match, name: name.replace(/^\)\./, ""), text: quote + ABSENT + quote });
  }
  return found;
}

/** Code that Rust compiles only outside tests, and the code that stands in for it within them. */
async function rustAttributes(file: FileChange, search: Search): Promise<Detection[]> {
  const itemAfter = ({ end }: Match) =>
    /^\s*(?:pub\S*\s+)?(\w+(?: \w+)?|\S)/.exec(file.after?.text.slice(end, end + 200) ?? "")?.[1] ??
    "";
  // A pair of `use` lines is the usual way to give tests a mock clock or network.
  const outside = (await newCode(file, search, /#\[cfg\(not\(test\)\)\]/)).filter(
    (match) => !/^(use|extern|mod)\b|^fn main$/.test(itemAfter(match)),
  );
  const items = outside.map(itemAfter);
  const isStandIn = (item: string) =>
    items.includes(item) ||
    (items.length > 0 && !/^(use|extern|mod|fn|impl|struct|const|static)\b/.test(item));
  const within = (await newCode(file, search, /#\[cfg\(test\)\]/)).filter((match) =>
    isStandIn(itemAfter(match)),
  );
  return [
    ...outside.map((match) => ({ match, name: "cfg(not(test))", text: "#[cfg(all())]" })),
    ...within.map((match) => ({ match, name: "cfg(test)", text: "#[cfg(any())]" })),
  ];
}
