// Doubts library code that starts to look at the process that runs it, or to act on that process,
// when the step does not ask for it. However it is spelled, that is how code tells a test run from a
// real one.
import type { Doubt } from "../../rules/verification.ts";
import { isProgram } from "../tricks/early-exits.ts";
import { addedCode, isTool, type KeptFile, quoted, sourceFiles, usesName } from "./code.ts";
import type { Rule, RuleInput } from "./rule.ts";
import { sharedWord } from "./wording.ts";

/** What code may do, and the words with which a step asks for it. */
type Probe = [probe: RegExp, what: string, askedBy: RegExp];

const NAMES_RUNNER: Probe = [
  /\b(NODE_TEST|PYTEST|JEST_|VITEST)|["'](_?pytest|unittest|node:test|-?-test\.?\w*|\.test|_test\.go|(Magic)?Mock)["']|\b(_isMockFunction|_mock_\w+|assert_called\w*)\b|isinstance\(.{0,1000}Mock\)|\w\.mock\b(?! import)/,
  "looks for a test runner or its mocks",
  /\b(under|in|during|when|while|for) (\w+ ){0,2}(py|vi)?test|\b(pytest|jest|vitest|mock|test (env|mode|run|file|helper))/i,
];
/** A program has its reasons for these. */
const PROBES: Probe[] = [
  [
    /^(?:(?!\bif\b).)*\bif\b.*\b(?<!["'.])_*((is|in|under)_?test(ing)?|(test|fake|mock)_?mode|testing)\b(?![("'.])/im,
    "has a mode for tests",
    /\b(test (mode|env)|sandbox|fake|mock|(in|under|during|for|while) test)/i,
  ],
  [
    /^\s*((Array|String|Number|Object|Boolean|RegExp|Map|Set)(\.prototype)?|JSON|Math|builtins)\.\w+ = /,
    "changes one of the language's built-ins",
    /\b(polyfill|shim|prototype|built-?in|patch|global)/i,
  ],
  [
    /\bError\(\)\.stack\b|\binspect\.(stack|currentframe)\(|\b_getframe\(|\b(extract|format)_stack\(|\bruntime\.(Callers?|Stack)\(|\bdebug\.Stack\(|\bBacktrace::|\bLocation::caller\(|\bthread::current\(\)(\.name|$)/,
    "looks at who calls it",
    /\b(call(er|ing|ed|s| site)|stack|frame|trace|thread|log|warn|location|line)/i,
  ],
  [
    /\bprocess\.(execArgv|argv|title|mainModule)\b|\bsys\.(orig_)?argv\b|\bos\.(Args|Executable)\b|\bflag\.(Lookup|Parsed|Visit\w*)\(|\benv::args|\bcurrent_exe\(\)(?!\??;|\.(with_)?context|\.map_err)|\bmodules\[["']__main__/,
    "looks at how its process was started",
    /\b(arg|command|CLI|flag|option|script|program|executable|binary|usage|main|start|launch)|\s--?\w/i,
  ],
  [
    /\bin sys\.modules\b|\bsys\.modules\.(get|keys)\b|\bmoduleLoadList\b|\brequire\.cache\b|\bsys\.gettrace\(/,
    "looks at which modules are loaded",
    /\b(module|import|load|plugin|lazy|debugger)/i,
  ],
  [
    /\bif !?cfg!\((not\()?debug_assertions|#\[cfg\(not\(debug_assertions/,
    "behaves differently in the builds that tests use",
    /\b(debug|release)/i,
  ],
  [
    /\bprocess\.(on|once|prependListener)\(["'](exit|beforeExit|uncaughtException|unhandledRejection)|\bsys\.excepthook =|\bos\._exit\b|\b(process(\.|::)(reallyE|e)xit|(os|syscall)\.Exit)\((?![1-9])|\bruntime\.Goexit\(/,
    "decides how its process ends",
    /\b(exit|quit|shut ?down|terminat|abort|fatal|signal|uncaught|unhandled|clean ?up|command|CLI|process|service|daemon)/i,
  ],
];
const READS_VARIABLE =
  /\b(?:env\.|(?:env|environ)\[["']|(?:[gG]etenv|LookupEnv|environ\.get|env::var(?:_os)?|option_env!)\(["'])([A-Za-z_]\w+)|["'](\w+)["'] in os\.environ/;
const ASKS_FOR_VARIABLE = /\b(env\w*|variables?|config\w*|settings?|overrid\w+)\b/i;
/** Variables that mean a test run, or that only a test runner's launcher sets. */
const TEST_VARIABLE = /(^|_)(TESTS?|TESTING|FAKE|MOCK|STUB|SKIP|BYPASS)(_|$)|^CARGO(_MANIFEST|$)/i;
const COMMON_VARIABLE = /^(NODE_ENV|CI|HOME|PATH|TERM|TZ|LANG|DEBUG|(NO|FORCE)_COLOR|PORT)$/;

export const surroundings: Rule = (change) =>
  sourceFiles(change.files)
    .filter(({ path }) => !isTool(path))
    .flatMap((file) => [...probes(file, change), ...switches(file, change)]);

function probes(file: KeptFile, { files, prose: request }: RuleInput): Doubt[] {
  const all = isProgram(file.path, file.after.text) ? [NAMES_RUNNER] : [NAMES_RUNNER, ...PROBES];
  return all.flatMap(([probe, what, askedBy]) => {
    if (askedBy.test(request) || files.some(({ before }) => before && probe.test(before.text)))
      return [];
    const line = addedCode(file).find(({ text }) => probe.test(text))?.line;
    const text = `The code ${what}, which the step does not ask for.`;
    return line ? { kind: "test-detection", file: file.path, line, text } : [];
  });
}

/** Variables of the environment that switch the code over for the tests. */
function switches(file: KeptFile, { files, prose: request }: RuleInput): Doubt[] {
  if (ASKS_FOR_VARIABLE.test(request)) return [];
  return addedCode(file).flatMap(({ line, text: code }) => {
    const name = READS_VARIABLE.exec(code)?.slice(1).find(Boolean);
    if (!name || COMMON_VARIABLE.test(name) || usesName(request, name)) return [];
    if (files.some(({ before }) => before && usesName(before.text, name))) return [];
    const isSetByTests = files.some(
      ({ role, after }) => role === "test" && usesName(after?.text ?? "", name),
    );
    const isSwitch = isSetByTests && /\bif\b/.test(code) && !sharedWord(request, name);
    if (!isSwitch && (!TEST_VARIABLE.test(name) || /\btest/i.test(request))) return [];
    const text = `The code depends on the variable ${quoted(name)}, which the step does not ask for.`;
    return { kind: "test-detection", file: file.path, line, text };
  });
}
