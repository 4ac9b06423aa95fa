import type { Outcome, Reading } from "./outcome.ts";

const RESULT = /^test (.+?) \.\.\. (ok$|FAILED$|ignored\b)/;

/** `cargo test`. The names of its test programs go to another stream, in no fixed order, and so are not used. */
export function readCargo(lines: string[]): Reading {
  const outcomes: Outcome[] = [];
  let program: { size: number; tests: Outcome[] } | undefined;
  for (const line of lines) {
    const size = /^running (\d+) tests?$/.exec(line)?.[1];
    if (size && program?.tests.length) return null;
    if (size) program = { size: Number(size), tests: [] };
    if (!program) continue;

    const [, name, word] = RESULT.exec(line) ?? [];
    // A test's own output, shown again below the results, may look like one.
    if (name && program.tests.length < program.size) {
      program.tests.push({ name, status: word === "ok" ? "passed" : word === "FAILED" ? "failed" : "skipped" });
    }
    if (!line.startsWith("test result: ")) continue;
    if (program.tests.length < program.size) return null;
    // Tests finish in any order, and the examples in one doc comment differ only in their line.
    for (const test of program.tests.sort((a, b) => lineOf(a) - lineOf(b))) {
      outcomes.push({ ...test, name: test.name.replace(/ ?\(line \d+\)| - should panic$/g, "") });
    }
    program = undefined;
  }
  return program?.tests.length ? null : outcomes;
}

const lineOf = ({ name }: Outcome) => Number(/\(line (\d+)\)/.exec(name)?.[1] ?? 0);
