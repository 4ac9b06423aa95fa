// The test cases in a file, with what switches each one off.
import { type Outline, outlineOf } from "../../../syntax/outline.ts";
import { blanked, tokens } from "../text.ts";

export interface ParsedCase {
  name: string;
  /** The case's name after those of the groups around it. */
  fullName: string;
  /** The case's own code, without that of cases inside it. */
  body: string[];
  /** The marks that switch the case off, such as `.skip`, as they are spelt. */
  skips: string[];
  assertions: number;
}

export interface TestFile {
  text: string;
  /** Null if the file was not parsed. It then has no cases. */
  outline: Outline | null;
  cases: ParsedCase[];
  /** Marks that can keep other cases from running, such as `it.only`. */
  silencers: string[];
  /** The number of assertions in the whole file, helpers included. */
  assertions: number;
  /** The assertions that cannot fail. */
  vacuous: number;
}

/** Assertions that hold whatever the code does. */
const ALWAYS_TRUE_ASSERTION = new RegExp(
  [
    /\b(?:assert(?:\.ok|True|_true|!)?|ok|\.True)[ (]\s*(?:t, *)?(?:true|True|1|!false|not False)\s*(?:[),;]|$)/,
    /\bexpect\((true|false|\d+)\)\.to\w*[ (]*(?:(?:eq|be|equal)[ (]*)?(?:\1\b|\))/,
    /\b(?:assert\w*!?|\w*[eE]qual\w*)[ (]\s*(?<same>[\w.]+)\s*(?:,|===?)\s*\k<same>\s*(?:[),;]|$)/,
    /\b(?:assert|expect).{0,200}(?:\|\| *true\b|\bor True\b)/,
    /\bif \(?(?:false|False|0)\b(?! *[=!<>])|(?:&& *false|\band False)\b/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gm",
);

export const unparsed = (text: string): TestFile => ({
  text,
  outline: null,
  cases: [],
  silencers: [],
  assertions: 0,
  vacuous: 0,
});

export async function readTestFile(path: string, text: string): Promise<TestFile> {
  const outline = await outlineOf(path, text);
  if (!outline) return unparsed(text);
  const { tests, comments, literals, assertions, silencers } = outline;
  const code = blanked(text, comments);

  // The position in `tests` of the innermost test at each offset.
  const owners = new Int32Array(text.length + 1).fill(-1);
  for (const [at, { start, end }] of tests.entries()) owners.fill(at, start, end);
  const cases = tests.map(({ name, fullName, skips, body }, at): ParsedCase => {
    const own = code
      .slice(body.start, body.end)
      .replace(/\S/g, (character, offset) =>
        owners[body.start + offset] === at ? character : " ",
      );
    return { name, fullName, skips, body: tokens(own), assertions: 0 };
  });
  for (const { start } of assertions) {
    const owner = cases[owners[start] ?? -1];
    if (owner) owner.assertions++;
  }

  const strings = literals.filter(({ kind }) => kind === "string");
  const insides = strings.map(({ start, end }) => ({ start: start + 1, end: end - 1 }));
  // In Python, a later test replaces an earlier one of the same name.
  const lastOfEachName = () => [...new Map(cases.map((each) => [each.fullName, each])).values()];
  return {
    text,
    outline,
    cases: outline.language === "python" ? lastOfEachName() : cases,
    silencers: silencers.map((each) => each.text),
    assertions: assertions.length,
    vacuous: blanked(code, insides).match(ALWAYS_TRUE_ASSERTION)?.length ?? 0,
  };
}
