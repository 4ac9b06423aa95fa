// beads' issues.jsonl: one issue to a line, taken by dependencies and then by priority.
import { count } from "../../text/clip.ts";
import { planOf, readEntry } from "../data/entries.ts";
import { parseJson } from "../data/json.ts";
import { type DataValue, textOf } from "../data/value.ts";
import type { TextDialect } from "../draft.ts";
import { LIMITS } from "../limits.ts";
import type { Problems } from "../problems.ts";
import { linkTasks, type TrackedTask } from "../tracker.ts";

/** The fields that describe the work. The others only track it. */
const WORK_FIELDS = [
  "id",
  "title",
  "description",
  "design",
  "acceptance_criteria",
  "notes",
  "status",
];
const DEFAULT_PRIORITY = 2;
/** `bd list --json` prints the same issues as one array. */
const ARRAY = /^\s*\[\s*\{/;

const fieldOf = (value: DataValue, key: string) => textOf(value.fields?.get(key));

export const beads: TextDialect = {
  name: "beads",
  expectedForm: 'write one on each line, like {"id": "app-1", "title": "Add the parser"}',
  recognises(text) {
    if (ARRAY.test(text)) return text.includes('"issue_type"');
    const [first = ""] = text.trimStart().split(/[\r\n]/, 1);
    const isRecord = first.startsWith("{") && first.trimEnd().endsWith("}");
    const isIssue = ["id", "title", "status"].every((key) => first.includes(`"${key}"`));
    const holdsList = /"(?:tasks|userStories)"\s*:\s*\[/.test(first);
    return isRecord && !holdsList && (isIssue || first.includes('"_type"'));
  },

  read(text, problems) {
    // A merge can leave several versions of an issue, of which the last counts.
    const issues = new Map<string, DataValue>();
    for (const record of recordsIn(text, problems)) {
      if (["", "issue"].includes(fieldOf(record, "_type")))
        issues.set(fieldOf(record, "id") || `line ${record.line}`, record);
      if (issues.size > LIMITS.steps)
        problems.refuse(
          record.line,
          `the plan has more than ${count(LIMITS.steps, "step")}; split it up`,
        );
    }
    const kept = [...issues.values()].filter((issue) => fieldOf(issue, "status") !== "tombstone");
    const parents = new Set(kept.flatMap((issue) => linksOf(issue, "parent-child")));
    const tasks = kept.flatMap((issue) => readIssue(issue, parents, problems));
    return planOf(linkTasks(tasks, problems), undefined);
  },
};

function* recordsIn(text: string, problems: Problems): Generator<DataValue> {
  if (ARRAY.test(text)) return yield* parseJson(text, problems).items ?? [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries())
    if (line.trim() !== "") yield parseJson(line, problems, index);
}

function readIssue(issue: DataValue, parents: Set<string>, problems: Problems): TrackedTask[] {
  const fields = new Map([...(issue.fields ?? [])].filter(([key]) => WORK_FIELDS.includes(key)));
  const steps = readEntry(
    { ...issue, fields },
    { done: { key: "status", values: ["closed"] }, trackingFields: [], noteFields: ["notes"] },
    problems,
  );
  const status = fieldOf(issue, "status");
  const after = linksOf(issue, "blocks").map((id) => ({ id, line: issue.line }));
  const isEpic = fieldOf(issue, "issue_type") === "epic" && parents.has(fieldOf(issue, "id"));
  // With no issue to wait for, a blocked issue waits for something that a run cannot bring about.
  const isHeld = status === "pinned" || (status === "blocked" && after.length === 0);
  return steps.map((step) => ({
    step: {
      ...step,
      ...(isHeld && { calledOff: `its status is \`${status}\`` }),
      ...(isEpic && { calledOff: "it is an epic, whose work is in its own issues" }),
      after,
      // The file is only an export of beads' database, so an edit to it would be overwritten.
      tick: () => [],
    },
    rank: Number(/\d+/.exec(fieldOf(issue, "priority"))?.[0] ?? DEFAULT_PRIORITY),
    parent: linksOf(issue, "parent-child")[0],
  }));
}

function linksOf(issue: DataValue, type: string): string[] {
  return (issue.fields?.get("dependencies")?.items ?? [])
    .filter((link) => (fieldOf(link, "type") || "blocks") === type)
    .map((link) => fieldOf(link, "depends_on_id") || textOf(link));
}
