import type { ParsedReport, TestOutcome } from "./outcome.ts";

/** What tests print may come before it, and between it and the result. */
const RESULT = /test (\S+(?: - .+?)?) \.\.\. (ignored\b)?/g;

/** `cargo test`. The names of its test programs go to another stream, in no fixed order, and so are not used. */
export function readCargo(lines: string[]): ParsedReport {
  const outcomes: TestOutcome[] = [];
  let program: { size: number; start: number; tests: TestOutcome[]; isQuoting?: true } | undefined;
  for (const [at, line] of lines.entries()) {
    const size = /^running (\d+) tests?$/.exec(line)?.[1];
    // A test's own output, shown again below the results, may look like any of these lines.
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
    // Tests finish in any order, and the examples in one doc comment differ only in their line.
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

/** The messages of the tests that a program lists as failed, just above its totals. */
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
