// Strips a hidden check's run of all that an agent must not learn. `Checks` does so before any gate
// sees the run, so no refusal, doubt or report can quote what was stripped.
import type { Objects } from "../git/objects.ts";
import { count, few, oneLine } from "../text/clip.ts";
import { sha256 } from "../text/hash.ts";
import type { CheckRun } from "./check-runner.ts";

const MAX_NAMES = 30;

/**
 * Keeps whether the check passed, and the names of its failing tests as its only output. In
 * `tests`, a test that is not from one of `commit`'s files gets an alias, by which runs can still
 * be compared.
 */
export async function conceal(run: CheckRun, commit: string, objects: Objects): Promise<CheckRun> {
  const { fault, exitCode, timedOut, durationMs, stoppedEarly, failedTests = [] } = run;
  const committed = new Set<string>();
  for (const file of new Set(run.testFiles?.values()))
    if (await objects.info(`${commit}:${file}`)) committed.add(file);
  const testFiles = new Map([...(run.testFiles ?? [])].filter(([, file]) => committed.has(file)));
  const aliasOf = (name: string) =>
    testFiles.has(name) ? name : `hidden test ${sha256(name).slice(0, 12)}`;

  const names = few(
    failedTests.map((name) => oneLine(name)),
    MAX_NAMES,
  );
  return {
    ...{ exitCode, timedOut, durationMs, stoppedEarly, testFiles },
    fault: fault !== null && exitCode !== null && !timedOut ? "failed" : fault,
    output:
      names.length > 0 ? `${count(failedTests.length, "test")} failed:\n${names.join("\n")}` : "",
    tests: run.tests && new Map([...run.tests].map(([name, status]) => [aliasOf(name), status])),
  };
}
