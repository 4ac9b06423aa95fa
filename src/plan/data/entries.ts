// Reads steps for the dialects in which a step is an entry of a JSON or YAML list.
import { calledOffBy } from "../called-off.ts";
import { asCriteria } from "../criteria.ts";
import { type DraftPlan, type DraftStep, plainStep } from "../draft.ts";
import { assignBarriers, type RankedStep } from "../order.ts";
import type { Check } from "../plan.ts";
import type { Problems } from "../problems.ts";
import { type Edit, insertion, type SourceText } from "../source.ts";
import { fingerprintOf, titleOf } from "../step-text.ts";
import { type DataValue, isEmpty, textOf } from "./value.ts";

interface EntryFormat {
  /**
   * The field that says whether an entry is done, and its values for done. `tick` writes the first.
   */
  done: { key: string; values: [unknown, ...unknown[]] };
  /** Fields that only order or track the work. They are left out of the prompt and fingerprint. */
  trackingFields: string[];
  /**
   * Fields that are in the prompt but not the fingerprint, so editing them does not redo a step.
   */
  noteFields?: string[];
  checks?: (entry: DataValue) => Check[];
}

/** Reads one step from `entry`. Returns an empty list, and reports an error, if it has no title. */
export function readEntry(entry: DataValue, form: EntryFormat, problems: Problems): DraftStep[] {
  const field = (key: string) => entry.fields?.get(key);
  const heading = textOf(field("title"));
  if (heading === "") {
    problems.error(entry.line, "this entry has no `title`; give it one");
    return [];
  }
  const { done, trackingFields, noteFields = [] } = form;
  const hidden = [done.key, ...trackingFields];
  const status = textOf(field(done.key)).toLowerCase();
  const step = plainStep({
    title: titleOf(heading),
    text: linesOf(entry, hidden).join("\n"),
    line: entry.line,
    group: 0,
    done: done.values.some((value) => String(value) === status),
    tick: (source) => setField(source, entry, done.key, JSON.stringify(done.values[0])),
  });
  step.label = textOf(field("id")) || null;
  step.checks = form.checks?.(entry) ?? [];
  // Sort the keys for the fingerprint, since tools that rewrite the file may reorder them.
  step.fingerprint = fingerprintOf(linesOf(entry, [...hidden, ...noteFields], true), step.checks);
  const criteria = field("acceptanceCriteria") ?? field("acceptance_criteria");
  return [
    {
      ...step,
      ...calledOffBy(textOf(field("status"))),
      ...asCriteria(criteria?.items?.map(textOf) ?? textOf(criteria).split("\n")),
    },
  ];
}

/** Builds a draft plan from `queue`. The text fields of `about` become every step's background. */
export function planOf(queue: RankedStep[], about: DataValue | undefined): DraftPlan {
  const fields = new Map(
    [...(about?.fields ?? [])].filter(([, value]) => typeof value.scalar === "string"),
  );
  const narrative = about
    ? linesOf({ ...about, fields }, ["branchName", "created", "updated"]).join("\n")
    : "";
  const groups = [{ title: "", parent: null, narrative }];
  return {
    steps: queue.map(({ step }) => step),
    groups,
    barriers: assignBarriers(queue),
    checks: [],
  };
}

/** `value` as an indented outline, for an agent to read. */
function linesOf(value: DataValue, hidden: string[], sorted = false): string[] {
  const under = (opening: string, child: DataValue) => {
    const lines = isEmpty(child) ? [] : linesOf(child, hidden, sorted);
    const inline = opening === "-" || (lines.length === 1 && child.scalar !== undefined);
    const nested = lines.map((line, at) =>
      inline && at === 0 ? `${opening} ${line}` : `  ${line}`.trimEnd(),
    );
    return inline || lines.length === 0 ? nested : [opening, ...nested];
  };
  if (value.items) return value.items.flatMap((item) => under("-", item));
  if (!value.fields) return textOf(value).split(/\r\n?|\n/);
  const fields = [...value.fields].filter(([key]) => !hidden.includes(key));
  if (sorted) fields.sort(([a], [b]) => (a < b ? -1 : 1));
  return fields.flatMap(([key, field]) => under(`${key}:`, field));
}

/** Replaces the field's value, or adds the field after the title, laid out as the title is. */
export function setField(
  source: SourceText,
  entry: DataValue,
  key: string,
  literal: string,
  titleKey = "title",
): Edit[] {
  const field = entry.fields?.get(key);
  if (field?.keyStart !== undefined) {
    const { start, end } = field;
    const before = entry.style !== "json" && source.text[start - 1] === ":" ? " " : "";
    return [{ start, end, text: `${before}${literal}${source.text[end] === "#" ? " " : ""}` }];
  }
  const title = entry.fields?.get(titleKey);
  if (title?.keyStart === undefined) return [];
  const line = source.line(source.lineAt(title.keyStart));
  const column = title.keyStart - line.start;
  if (entry.style === "block") {
    const last = source.line(
      source.lineAt(title.start + source.text.slice(title.start, title.end).trimEnd().length),
    );
    return [
      insertion(
        last.start + last.text.length,
        `${source.lineEnd}${" ".repeat(column)}${key}: ${literal}`,
      ),
    ];
  }
  const gap = line.text.search(/\S/) === column ? source.lineEnd + line.text.slice(0, column) : " ";
  return [insertion(title.end, `,${gap}${entry.style === "json" ? `"${key}"` : key}: ${literal}`)];
}
