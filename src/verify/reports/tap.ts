import { flatten, MAX_DEPTH, type Node, type Reading } from "./outcome.ts";

const POINT = /^(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$/;
const PLAN = /^1\.\.(\d+)(?: *#.*)?$/;
const DIRECTIVE = /(?:^|\s)# ?(?:skip|todo)/i;
const TIMING = / # time=[\d.]+m?s$| in \d+(?:ms|sec)$/;
/** What `go test` prints for a package, which also starts with "ok". */
const GO_PACKAGE = /^ok {2}\t/;
const PROVE_FILE = /^(?:\[[\d:]+\] )?(\S+) \.{2,}$/;
const TAPE_TOTAL = /^# (?:tests|pass|fail|ok)\b/;

/** The test points at one indentation. */
interface Level {
  indent: number;
  nodes: Node[];
  /** Points since the last plan was met. */
  count: number;
  /** How many a leading plan promised. */
  planned?: number;
}

/** Reads any number of TAP documents, amid other output. */
export function readTap(lines: string[]): Reading {
  const top: Level = { indent: 0, nodes: [], count: 0 };
  const levels = [top];
  const fileOf = new Map<Node, string>();
  let [file, heading] = ["", ""];
  let [versioned, sawPlan, awaitsPlan] = [false, false, false];

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const text = line.trimStart();
    const indent = line.length - text.length;
    if (text.startsWith("Bail out!")) return null;
    if (/^TAP version \d+$/.test(line)) {
      if (awaitsPlan || top.planned !== undefined) return null;
      [versioned, awaitsPlan, heading, top.count] = [true, true, "", 0];
    }
    file = PROVE_FILE.exec(line)?.[1] ?? file;
    // tape names a test in a comment and numbers its assertions. Runners that write "ok 1 - name" mean nothing by one.
    if (line.startsWith("# ") && !TAPE_TOTAL.test(line)) heading = line.slice(2);

    const plan = PLAN.exec(text);
    const point = plan || GO_PACKAGE.test(line) ? null : POINT.exec(text);
    // prove ends each file with a bare "ok".
    if (!plan && (!point || (text === "ok" && top.planned === undefined))) continue;

    let children: Node[] = [];
    while (indent < (levels.at(-1) ?? top).indent) {
      const closed = levels.pop() ?? top;
      if (closed.planned !== undefined) return null;
      children = closed.nodes.concat(children);
    }
    if (indent > (levels.at(-1) ?? top).indent) levels.push({ indent, nodes: [], count: 0 });
    if (levels.length > MAX_DEPTH) return null;
    const level = levels.at(-1) ?? top;

    if (plan) {
      const size = Number(plan[1]);
      if (level.planned !== undefined || (level.count > 0 && level.count !== size)) return null;
      if (level.count === 0 && size > 0) level.planned = size;
      level.count = 0;
      sawPlan = true;
      if (level === top) awaitsPlan = false;
    } else if (point) {
      const description = point[3] ?? "";
      const directive = description.search(DIRECTIVE);
      const own = (directive < 0 ? description : description.slice(0, directive)).replace(TIMING, "");
      const name = own.replace(/\\([\\#])/g, "$1").trim() || "(unnamed)";
      const status = directive >= 0 ? "skipped" : point[1] ? "failed" : "passed";
      const node: Node = { name, status, children };
      const isTape = versioned && !/^(not )?ok( +\d+)? +-/.test(text);
      if (level === top) fileOf.set(node, isTape ? heading : file);
      level.nodes.push(node);
      if (++level.count === level.planned) [level.count, level.planned] = [0, undefined];
      at = endOfYaml(lines, at, indent);
    }
  }
  if (!sawPlan && !versioned) return [];
  if (awaitsPlan || top.planned !== undefined || levels.length > 1) return null;
  return top.nodes.flatMap((node) => flatten([node], [fileOf.get(node) ?? ""]));
}

/** The last line of the diagnostics below the point at `at`, which may quote anything, TAP included. */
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
