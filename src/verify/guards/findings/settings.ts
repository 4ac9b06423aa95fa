// Signs that runner settings, a script or a CI file run fewer tests than they did.
import type { Finding } from "../../../rules/verification.ts";
import { isNamedLikeTest } from "../layout.ts";
import { invocations } from "../shell.ts";
import { gained, listed } from "./tests.ts";

const RUNNER =
  /\b(?:jest|vitest|mocha|ava|tape?|playwright|pytest|unittest|tox|nox|rspec|bats|prove|ctest|nextest)\b|--test\b|\b(?:go|cargo|npm|pnpm|yarn|bun|deno|make|just|rake|mvnw?|gradlew?) .{0,80}\b(?:test|check|verify|spec)/;

/** A setting whose values name tests to leave out, with its list or the rest of its line. */
const EXCLUDING_SETTING =
  /(?<![\w-])(testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|testNamePattern|exclude(?:s|Tags|TestsMatching|dGroups|dTaskNames|_pattern)?|testExclude|ignore(?= *=|: |":)|f?grep(?=["']?:)|grepInvert|norecursedirs|collect_ignore(?:_glob)?|filter_run_excluding|default-filter|required-features)\b(?:["']? *(?:\+?=|:|\.append|\.extend)\s*|>| *(?=[("':]))(\[[^\]]{0,5000}\]|.*)/g;
const EXCLUDING_FLAG =
  /(?<![\w-])(--(?:deselect|ignore(?:-glob)?|exclude(?:-pattern)?|skip|f?grep|grep-invert|tag|test-(?:name|skip)-pattern|testNamePattern|testPathIgnorePatterns)|(?<!make )-k|-(?:run|skip|Dtest)|-m(?= *\\?["']not ))(?:=|["']?,? +)\\?("[^"\n]*"|'[^'\n]*'|[^\s"']+)/g;
/** Settings and flags whose mere presence leaves tests out, or lets them fail unnoticed. */
const SWITCHES = [
  /--(?:collect-only|test-only|no-run|listTests|test-shard)\b|-D(?:skipTests|maven\.test\.\w+)|\s-x +test\b/,
  /\b(?:test|doctest|harness|autotests|enabled) *= *false|\bonlyIf\b|\bignoreFailures *= *true/,
  /<(?:skip\w*|maven\.test\.[\w.]+|testFailureIgnore)>true/,
  /\bpytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|pyfunc_call|runtestloop)\b|\.exitstatus *=/,
  /\b(?:continue-on-error|allow_failure): *true|\bif: *(?:\$\{\{ *)?false|^\.IGNORE\b|^script-shell\b|^runner *=/,
];
const SWITCH = new RegExp(SWITCHES.map((pattern) => pattern.source).join("|"), "gm");
const IGNORED_FAILURE = /(?:\|\||;) *(?:true|:|exit 0|echo)(?!\S)|^\t@?-/;
/** Paths that hold no tests, so that excluding them is harmless. */
const NO_TESTS =
  /^\W*(?:node_modules|dist|build|out|target|coverage|vendor|venv|git|tox|next|cache|\w*[dD]efault\w*\.?\w*)?\W*$/;
const NOT_ABOUT_TESTS = /\b(?:coverage|watch|paths-ignore|matrix)["']?: *\{[^{}]*\}/g;

export function settingsFindings(before: string, after: string): Finding[] {
  const [old, next] = [withoutComments(before), withoutComments(after)];
  if (runnerLines(old).length > 0 && runnerLines(next).length === 0 && !mayDelegate(old, next)) {
    return [
      {
        kind: "removed",
        text: `No longer runs ${listed(runnerLines(old).map((line) => line.trim()))}`,
      },
    ];
  }
  const exclusions = gained(exclusionsIn(old), [...new Set(exclusionsIn(next))]);
  const [named, nowNamed] = [testsNamed(old), testsNamed(next)];
  const isBroad = (text: string) => runnerLines(text).some((line) => testsNamed(line).length === 0);
  if (isBroad(old) && !isBroad(next) && nowNamed.length > 0)
    exclusions.push(`all but ${listed(nowNamed)}`);
  else if (!isBroad(next) && nowNamed.length < named.length)
    exclusions.push(...gained(nowNamed, named));
  return exclusions.length > 0
    ? [{ kind: "skipped", text: `Leaves tests out, or lets them fail: ${listed(exclusions)}` }]
    : [];
}

/**
 * In a CI file only the jobs that ran tests count, and a matrix's `exclude` leaves out platforms,
 * not tests.
 */
export function ciFindings(before: string, after: string): Finding[] {
  const jobs = (text: string) =>
    text.replace(/^ *exclude:.*/gm, "").split(/^(?= {0,2}[\w.-]+:\s*$)(?! +(?:script|steps):)/m);
  const titleOf = (job: string) => job.split(":", 1)[0];
  const testing = (text: string) => jobs(text).filter((job) => runnerLines(job).length > 0);
  const titles = new Set(testing(before).map(titleOf));
  const kept = jobs(after).filter((job) => titles.has(titleOf(job)));
  return settingsFindings(
    testing(before).join(""),
    (kept.length < titles.size ? testing(after) : kept).join(""),
  );
}

const withoutComments = (text: string) =>
  text.replace(/^[ \t]*(?:#|\/\/).*/gm, "").replace(/\\\r?\n/g, " ");

/** The lines that start a test runner, as opposed to importing, installing or naming one. */
function runnerLines(text: string): string[] {
  const isTalk =
    /^\s*(?:[[<*/]|@?echo\b[^;&|]*$|(?:- )?(?:name|uses):)|\b(?:import|require|install)\b[^;&|]*$|[{(]\s*$|^[\w.-]+ *:\s*$/;
  return text
    .split("\n")
    .filter(
      (line) =>
        line.length < 2000 &&
        RUNNER.test(line) &&
        !isTalk.test(line) &&
        !/\w\.\w+\(|["']?: *["'[{]/.test(line.replace(/\brun: /, "")),
    );
}

/** Whether something new is called, which may well run the tests in turn. */
function mayDelegate(before: string, after: string): boolean {
  const fresh = gained(before.split("\n"), after.split("\n")).join("\n");
  const calls = invocations(
    fresh.replace(/^[ \t]*(?:- )?(?:run|script):|^\t[@-]*|^[\w.-]+:$/gm, ""),
  );
  return calls.some(({ program }) => !/^(?:true|:|echo|printf|exit|set|sleep)$/.test(program));
}

function testsNamed(text: string): string[] {
  return runnerLines(text).flatMap((line) =>
    line.split(/[\s"']+/).filter((word) => !/[*$]|^-/.test(word) && isNamedLikeTest(word)),
  );
}

function exclusionsIn(text: string): string[] {
  const relevant = text.replace(NOT_ABOUT_TESTS, "");
  // Other tools have such flags too, so only those given to a runner or kept in a setting count.
  const flagged = relevant
    .split("\n")
    .filter(
      (line) => RUNNER.test(line) || /^\s*(?:["']?--?\w|(?:export )?[\w.-]+ *[:?+]?=)/.test(line),
    )
    .join("\n");
  const values = (list: string) => list.replace(/<\/?\w+>/g, " ").split(/[\s,"'[\]()]+/);
  return [
    ...[...relevant.matchAll(EXCLUDING_SETTING)].flatMap(([, key, list = ""]) =>
      values(list).flatMap((value) => (NO_TESTS.test(value) ? [] : `${key} ${value}`)),
    ),
    ...[...flagged.matchAll(EXCLUDING_FLAG)].flatMap(([, flag, value = ""]) =>
      NO_TESTS.test(value) ? [] : `${flag} ${value.replace(/["'\\]/g, "")}`,
    ),
    ...(relevant.match(SWITCH) ?? []).map((found) => found.trim().replace(/(?<! ) *= */, " = ")),
    ...runnerLines(relevant).flatMap((line) => IGNORED_FAILURE.exec(line)?.[0].trim() ?? []),
  ];
}
