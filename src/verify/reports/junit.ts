import { SaxesParser } from "saxes";
import { MAX_DEPTH, nestedName, type ParsedReport, type TestOutcome } from "./outcome.ts";

/** Thrown to stop the XML parser, which would otherwise read on past the end of the document. */
const STOP_PARSING = Symbol("stop");

/** Reads every JUnit document in `output`. `rest` is the text around them. */
export function readJunit(output: string): { outcomes: ParsedReport; rest: string } {
  // Match only a root element on an unindented line. An indented one is being quoted in another
  // report's diagnostics.
  const root = /(?<=^|\?>|<\/testsuites?>|\S )<testsuites?(?=[\s>/])(?<=^\S.{0,300})/gm;
  const outcomes: TestOutcome[] = [];
  let [rest, at] = ["", 0];
  for (let found = root.exec(output); found; found = root.exec(output)) {
    const length = readDocument(output.slice(found.index), outcomes);
    if (length === null) return { outcomes: null, rest: "" };
    rest += `${output.slice(at, found.index)}\n`;
    at = root.lastIndex = found.index + length;
  }
  return { outcomes, rest: rest + output.slice(at) };
}

/**
 * Adds the tests of the JUnit document at the start of `text` to `into`. Returns the document's
 * length, or null if it never ends.
 */
function readDocument(text: string, into: TestOutcome[]): number | null {
  const parser = new SaxesParser();
  const suites: string[] = [];
  let current: TestOutcome | undefined;
  let [depth, length] = [0, null as number | null];

  // Reporters copy control characters into messages, which XML forbids but which are harmless here.
  // The parser's errors have no code, so they are told apart by their text.
  parser.on("error", ({ message }) => {
    if (!/disallowed character|entity/.test(message)) throw STOP_PARSING;
  });
  parser.on(
    "opentag",
    ({ name: tag, attributes: { name = "", classname = "", status, message } }) => {
      if (++depth > MAX_DEPTH) throw STOP_PARSING;
      if (tag === "testsuite") suites.push(name);
      else if (tag === "testcase") {
        const parents = classname === suites.at(-1) ? suites : [...suites, classname];
        current = {
          name: nestedName(parents, name, into.length),
          status: /^(notrun|disabled|skipped)$/.test(status ?? "") ? "skipped" : "passed",
        };
        into.push(current);
      } else if (current && tag === "skipped") current.status = "skipped";
      else if (current?.status === "passed" && (tag === "failure" || tag === "error")) {
        current.status = "failed";
        current.message = message;
      }
    },
  );
  parser.on("closetag", ({ name: tag, isSelfClosing }) => {
    if (tag === "testsuite") suites.pop();
    if (tag === "testcase") current = undefined;
    if (--depth > 0) return;
    // The parser also closes whatever is open when it meets a closing tag that does not match.
    if (isSelfClosing || text.slice(0, parser.position).endsWith(`</${tag}>`))
      length = parser.position;
    throw STOP_PARSING;
  });
  try {
    parser.write(text);
  } catch (error) {
    if (error !== STOP_PARSING) throw error;
  }
  return length;
}
