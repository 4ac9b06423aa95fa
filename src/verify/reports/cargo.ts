import type { ParsedReport, TestOutcome } from "./outcome.ts";

/** A test's result line. The test's own output may come before it or in the middle of it. */
const RESULT = /test (\S+(?: - .+?)?) \.\.\. (ignored\b)?/g;

/**
 * Parses the output of `cargo test`. Test names do not include their binary, since cargo prints
 * that to stderr, in no fixed order relative to the results.
 */
export function readCargo(lines: string[]): ParsedReport {
  const outcomes: TestOutcome[] = [];
  let program: { size: number; start: number; tests: TestOutcome[]; isQuoting?: true } | undefined;
  for (const [at, line] of lines.entries()) {
    const size = /^running (\d+) tests?$/.exec(line)?.[1];
    // Cargo repeats a test's own output below the results, and it may look like any cargo line.
    if (size && !program?.isQuoting) {
      if (program?.size) return null;
      program = { size: Number(size), start: at, tests: [] };
    }
    if (!program) continue;
    if (line === "failures:" || line === "successes:") program.isQuoting = true;

    for (const name of namesIn(line))
      if (program.tests.length < program.size) program.tests.push(name);
    const [, ...counts] =
      /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+)/.exec(line) ?? [];
    if (
      counts.length === 0 ||
      counts.reduce((sum, count) => sum + Number(count), 0) !== program.size
    )
      continue;
    if (program.tests.length < program.size) return null;

    const failures = failuresIn(lines.slice(program.start, at), Number(counts[1]));
    // Doc tests in one comment differ only by line number, and finish in any order. Sort them so
    // that they get the same names in every run.
    for (const test of program.tests.sort((a, b) => lineOf(a) - lineOf(b))) {
      const message = failures.get(test.name);
      const name = test.name.replace(/ ?\(line \d+\)/, "");
      outcomes.push(
        message === undefined ? { ...test, name } : { name, status: "failed", message },
      );
    }
    program = undefined;
  }
  return program && program.size > 0 ? null : outcomes;
}

function namesIn(line: string): TestOutcome[] {
  return [...`${line.slice(0, 2000)} `.matchAll(RESULT)].map(([, name = "", ignored]) => ({
    name: name.replace(/ - (should panic|compile fail|compile)$/, ""),
    status: ignored ? "skipped" : "passed",
  }));
}

/** The panic message of each test that a test binary lists as failed, by test name. */
function failuresIn(lines: string[], count: number): Map<string, string> {
  const list = lines.lastIndexOf("failures:");
  const names = lines.slice(list + 1, list + 1 + count).map((line) => line.trim());
  const text = lines.slice(0, list).join("\n");
  const [, ...sections] = text.split(/^---- (.+) stdout ----$/m);
  const printed = new Map(
    sections.flatMap((name, at) => (at % 2 ? [] : [[name, sections[at + 1] ?? ""] as const])),
  );
  const panicOf = (output: string) =>
    output.slice(Math.max(0, output.search(/^thread .* panicked at/m)));
  return new Map(
    names.map((name) => [
      name,
      panicOf(printed.get(name) ?? "").replace(/^note: run with .*/m, ""),
    ]),
  );
}

const lineOf = ({ name }: TestOutcome) => Number(/\(line (\d+)\)/.exec(name)?.[1] ?? 0);
