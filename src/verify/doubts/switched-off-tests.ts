// Doubts a step that writes a test or an assertion for its work, and then switches it off.
import type { Doubt } from "../../rules/verification.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  keptFiles,
  quoted,
  sourceFiles,
  usesName,
} from "./code.ts";
import type { Rule } from "./rule.ts";

const ASKS_TO_SKIP = /\b(skip\w*|pending|todo|xfail|ignored?|failing|disabl\w+|flaky|later)\b/i;
/** A test that runs under some condition, or that says what it is waiting for. */
const HAS_REASON =
  /skip_?(if|unless)|runIf|importorskip|skip: (?!true|["'`])|\b(if|except|catch)\b[^{}]{0,1000}[{:] (\w+\.)?skip|\bcfg(_attr)?\(|\b(slow|expensive|network|needs|requires|manual\w*|benchmark|integration)\b/i;
const SWITCHES_OFF = /skip|todo|xfail|expectedFailure|ignore|^x(it|test|describe)/i;
const COMMENTED_ASSERTION =
  /^(\/\/|#) ?(assert[ .(_!]\S.*[=(,]|expect\(|self\.assert\w+\(|t\.(Error|Fatal)f?\()/;

export const switchedOffTests: Rule = ({ files, prose }) => {
  if (ASKS_TO_SKIP.test(prose)) return [];
  const subjects = sourceFiles(files).flatMap((file) => changedFunctions(file).map((f) => f.name));
  return keptFiles(files).flatMap(({ path, before, after, addedLines }) =>
    after.tests.flatMap((test): Doubt | [] => {
      const code = codeOf(after, test);
      const isOld = before?.tests.some(({ fullName }) => fullName === test.fullName);
      if (isOld || !subjects.some((name) => usesName(code, name))) return [];
      const doubt = (line: number, fault: string) => {
        const text = `The new test ${quoted(test.name)} ${fault}.`;
        return { kind: "weak-test", file: path, line, text };
      };
      const skips = test.skips.filter((mark) => SWITCHES_OFF.test(mark));
      if (skips.length > 0 && !HAS_REASON.test(`${skips} ${code}`) && SWITCHES_OFF.test(code))
        return doubt(test.line, "is skipped or expected to fail");
      const comment = after.comments.find(
        (each) =>
          contains(test, each) && addedLines.has(each.line) && COMMENTED_ASSERTION.test(each.text),
      );
      return comment ? doubt(comment.line, "has an assertion that is commented out") : [];
    }),
  );
};
