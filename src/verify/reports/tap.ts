import { flatten, MAX_DEPTH, type ParsedReport, type TestNode } from "./outcome.ts";

const TEST_POINT = /^(not )?ok(?: +(\d+))?( +-)?(?: +(.*))?$/s;
const VERSION = /^TAP version \d+$/;
const PLAN = /^1\.\.(\d+)(?: *#.*)?$/;
const DIRECTIVE = /(?:^|\s)# ?(?:skip|todo)/i;
const TIMING = / # time=[\d.]+m?s$| in \d+(?:ms|sec)$/;
/** `go test` starts a package's line with "ok" too. */
const GO_PACKAGE = /^ok {2}\t/;
const PROVE_FILE = /^(?:\[[\d:]+\] )?(\S+) \.{2,}$/;

/** The test points at one indentation. */
interface Level {
  indent: number;
  nodes: TestNode[];
  /** The number of test points that no plan line (`1..N`) has accounted for yet. */
  count: number;
  /** The number of tests that a plan line announced, if it came before them. */
  planned?: number;
}

/** Reads any number of TAP documents, amid other output. */
export function readTap(lines: string[]): ParsedReport {
  // With no unindented plan or version line, anything that looks like TAP is a test's own output.
  if (!lines.some((line) => PLAN.test(line) || VERSION.test(line))) return [];
  const top: Level = { indent: 0, nodes: [], count: 0 };
  const levels = [top];
  const headings = new Map<TestNode, string>();
  let [file, comment] = ["", ""];
  let [versioned, awaitsPlan, sawNumber] = [false, false, false];

  /**
   * Closes the levels deeper than `indent`, and returns their tests. Null if a level has fewer
   * tests than its plan announced.
   */
  const closeTo = (indent: number): TestNode[] | null => {
    const closed = levels.splice(levels.findLastIndex((level) => level.indent <= indent) + 1);
    return closed.some(({ planned }) => planned !== undefined)
      ? null
      : closed.flatMap(({ nodes }) => nodes);
  };
  const opened: { node: TestNode; indent: number }[] = [];

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const text = line.trimStart();
    const indent = line.length - text.length;
    if (text.startsWith("Bail out!")) return null;
    if (VERSION.test(line)) {
      if (awaitsPlan || top.planned !== undefined) return null;
      top.nodes.length -= top.count;
      [versioned, awaitsPlan, comment, top.count] = [true, true, "", 0];
    }
    file = PROVE_FILE.exec(line)?.[1] ?? file;
    if (line.startsWith("# ")) comment = line.slice(2);

    // Vitest and node-tap put the parent first, and its subtests in braces.
    const parent = opened.at(-1);
    if (text === "}" && parent?.indent === indent) {
      const children = closeTo(indent);
      if (!children) return null;
      parent.node.children = children;
      opened.pop();
    }

    const plan = PLAN.exec(text);
    const point = GO_PACKAGE.test(line) ? null : TEST_POINT.exec(text);
    // Perl's `prove` ends each file with a bare "ok", and other programs print such words too.
    const isStray =
      point && !point[2] && !point[3] && (sawNumber || (!awaitsPlan && top.planned === undefined));
    if (!plan && (!point || isStray)) continue;

    const children = closeTo(indent);
    if (indent > (levels.at(-1) ?? top).indent) levels.push({ indent, nodes: [], count: 0 });
    if (!children || levels.length > MAX_DEPTH) return null;
    const level = levels.at(-1) ?? top;

    if (plan) {
      const size = Number(plan[1]);
      if (level.planned !== undefined || (level.count > 0 && level.count !== size)) return null;
      if (level.count === 0 && size > 0) level.planned = size;
      level.count = 0;
      if (level === top) awaitsPlan = false;
    } else if (point) {
      const end = endOfYaml(lines, at, indent);
      const node = {
        ...describe(point),
        children,
        message: point[1] && diagnostics(lines, at, end),
      };
      sawNumber = point[2] !== undefined;
      // tape names a test in a comment, and numbers its assertions without a dash.
      if (level === top) headings.set(node, file || (versioned && !point[3] ? comment : ""));
      if (
        text.endsWith(" {") &&
        /^ *(1\.\.|(not )?ok |\}|$)/.test(lines[at + 1] ?? "") &&
        line.includes(" # time=")
      )
        opened.push({ node, indent });
      level.nodes.push(node);
      if (++level.count === level.planned) [level.count, level.planned] = [0, undefined];
      at = end;
    }
  }
  if (
    awaitsPlan ||
    opened.length > 0 ||
    top.count > 0 ||
    top.planned !== undefined ||
    levels.length > 1
  )
    return null;
  return top.nodes.flatMap((node) => flatten([node], [headings.get(node) ?? ""]));
}

function describe([, not, , , description = ""]: RegExpExecArray): Omit<TestNode, "children"> {
  const directive = description.search(DIRECTIVE);
  const name = (directive < 0 ? description : description.slice(0, directive))
    .replace(/ \{$/, "")
    .replace(TIMING, "")
    .replace(/\\([\\#])/g, "$1");
  return {
    name: name.trim() || "(unnamed)",
    status: directive >= 0 ? "skipped" : not ? "failed" : "passed",
  };
}

/**
 * The message of a failed TAP test: its YAML block, or else the comments or indented lines below.
 */
function diagnostics(lines: string[], at: number, yamlEnd: number): string {
  if (yamlEnd > at) return lines.slice(at + 2, yamlEnd).join("\n");
  const below = lines.slice(at + 1, at + 20);
  const end = below.findIndex((line) => !/^[# ]/.test(line) || TEST_POINT.test(line.trimStart()));
  return below.slice(0, end < 0 ? undefined : end).join("\n");
}

/**
 * The index of the last line of the YAML block below the test at `at`. The block must be skipped,
 * since it may quote TAP.
 */
function endOfYaml(lines: string[], at: number, indent: number): number {
  const opening = lines[at + 1] ?? "";
  if (opening.trimStart() !== "---" || opening.length - 3 <= indent) return at;
  const margin = opening.slice(0, -3);
  for (let end = at + 2; end < lines.length; end++) {
    const line = lines[end] ?? "";
    if (line === `${margin}...`) return end;
    if (line !== "" && !line.startsWith(margin)) return end - 1;
  }
  return lines.length;
}
