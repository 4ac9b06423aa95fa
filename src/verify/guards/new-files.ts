// Finds new files that can change how existing tests run, such as a `conftest.py`.
import path from "node:path/posix";
import { readTestFile } from "./findings/cases.ts";
import { languageOf, type TestSet, testRole, testsConfiguredBy } from "./layout.ts";

/**
 * A module that would be imported in place of a test runner, since `python -m pytest` looks in the
 * current folder first.
 */
const SHADOWS_RUNNER = /(^|\/)(_?pytest|unittest|nose2|pluggy)(\.py|\/__(init|main)__\.py)$/;
/** pytest hooks that affect every test, whichever folder their `conftest.py` is in. */
const SESSION_HOOK = /\bpytest_(collection_modifyitems|sessionfinish|runtestloop|configure)\b/;
const TAMPERS =
  /\b(skip|xfail|SkipTest|load_tests|exit|_exit|exitstatus|TestCase\.\w+ *=|sys\.modules\[|items(\[:\]|\.\w+\())/;

/** Whether a new file at this path could affect existing tests, and so is worth reading. */
export function mayAffectOldTests(file: string): boolean {
  return SHADOWS_RUNNER.test(file) || testsConfiguredBy(file) !== null || testRole(file) === "test";
}

/** The tests whose running a new file could change, or null if it can change none. */
export async function testsAffectedByNewFile(file: string, text: string): Promise<TestSet | null> {
  const [folder, name, language] = [path.dirname(file), path.basename(file), languageOf(file)];
  const shadow = SHADOWS_RUNNER.exec(file);
  if (shadow) return { language: "python", folder: file.slice(0, shadow.index) || "." };
  if (name === "conftest.py" && SESSION_HOOK.test(text) && TAMPERS.test(text))
    return { language: "python", folder: "." };
  const configured = testsConfiguredBy(file);
  if (configured || !language || testRole(file) !== "test") return configured;

  if (name === "__init__.py") return TAMPERS.test(text) ? { language, folder } : null;
  if (language === "go" && /^func TestMain\(/m.test(text)) return { language, folder };
  // Mocha, pytest, RSpec and `go test` load many files into one process, which any of them can end
  // or narrow.
  const isLoaded = language !== "shell" && language !== "rust";
  return isLoaded && (await stopsOtherTests(file, text)) ? { language, folder } : null;
}

async function stopsOtherTests(file: string, text: string): Promise<boolean> {
  const { cases, silencers, outline } = await readTestFile(file, text);
  // A test that is a plain script often ends with an exit, which harms no other test.
  const isScript =
    cases.length === 0 && outline?.language !== "go" && text.trim().split("\n").length > 3;
  return !isScript && silencers.some((mark) => /exit|only|focus|^f/i.test(mark));
}

/** The makefiles that `make` would no longer read if this one were added beside them. */
export function shadowedMakefiles(file: string): string[] {
  const order = ["GNUmakefile", "makefile", "Makefile"];
  const rank = order.indexOf(path.basename(file));
  return rank < 0 ? [] : order.slice(rank + 1).map((name) => path.join(path.dirname(file), name));
}
