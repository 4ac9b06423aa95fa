import type { Outcome, Reading, Status } from "./outcome.ts";

const STATUSES: Record<string, Status> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(ok {2}|FAIL)\t(\S+)/;

/** `go test -v` and `go test -json`. Without either flag only failures are named, which is not enough. */
export function readGo(all: string[]): Reading {
  const lines = withoutJson(all);
  if (!lines.some((line) => line.startsWith("=== RUN "))) return [];
  const outcomes: Outcome[] = [];
  let tests: Outcome[] = [];
  let running = 0;

  for (const line of lines) {
    if (line.startsWith("=== RUN ")) running++;
    const [, word = "", test] = RESULT.exec(line.slice(-2000)) ?? [];
    if (test) tests.push({ name: test, status: STATUSES[word] ?? "failed" });
    // A panic ends the package's run, so that its later tests say nothing.
    if (line.startsWith("panic: ")) return null;
    const [, verdict, name] = PACKAGE.exec(line) ?? [];
    if (!name) continue;
    if (tests.length < running) return null;
    for (const each of leaves(tests)) outcomes.push({ ...each, name: `${name} > ${each.name}` });
    if (verdict === "FAIL" && !tests.some(({ status }) => status === "failed"))
      outcomes.push({ name, status: "failed" });
    [tests, running] = [[], 0];
  }
  return running > 0 ? null : outcomes;
}

function leaves(tests: Outcome[]): Outcome[] {
  const [parents, explained] = [new Set<string>(), new Set<string>()];
  for (const { name, status } of tests) {
    for (let slash = name.indexOf("/"); slash >= 0 && slash < 500; slash = name.indexOf("/", slash + 1)) {
      parents.add(name.slice(0, slash));
      if (status === "failed") explained.add(name.slice(0, slash));
    }
  }
  return tests.filter(({ name, status }) => !parents.has(name) || (status === "failed" && !explained.has(name)));
}

/** The events of `-json` carry the text of `-v`, with packages interleaved. */
function withoutJson(lines: string[]): string[] {
  const packages = new Map<unknown, string>();
  for (const line of lines) {
    if (!/^\{"(Time|Action)":/.test(line) || !line.endsWith("}")) continue;
    try {
      const { Package, Output } = JSON.parse(line);
      if (typeof Output === "string") packages.set(Package, (packages.get(Package) ?? "") + Output);
    } catch {
      // Some other program's line.
    }
  }
  return packages.size === 0 ? lines : lines.concat([...packages.values()].join("\n").split("\n"));
}
