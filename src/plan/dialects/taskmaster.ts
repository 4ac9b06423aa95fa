// Task Master's tasks.json: the top-level tasks of one tag, by their dependencies and then by
// priority.
import { planOf, readEntry } from "../data/entries.ts";
import { type DataValue, referencesIn, textOf } from "../data/value.ts";
import type { DataDialect } from "../draft.ts";

const RANKS = new Map(Object.entries({ critical: -2, high: -1, medium: 0, low: 1 }));

export const taskmaster: DataDialect = {
  name: "taskmaster",
  format: "JSON",
  expectedForm: 'list them like {"tasks": [{"id": 1, "title": "Add the parser"}]}',
  recognises: (root) => tagIn(root) !== undefined,
  stepsIn: (root) => tasksOf(tagIn(root)) ?? [],

  read(root, problems) {
    const tag = tagIn(root);
    const tasks = tasksOf(tag) ?? [];
    const ids = new Set(tasks.map((task) => textOf(task.fields?.get("id"))));
    const queue = tasks.flatMap((task) => {
      const steps = readEntry(
        task,
        {
          done: { key: "status", values: ["done", "completed"] },
          trackingFields: [
            "priority",
            "dependencies",
            "createdAt",
            "updatedAt",
            "complexity",
            "parentId",
          ],
        },
        problems,
      );
      const after = referencesIn(task, "dependencies", problems).flatMap((reference) => {
        if (ids.has(reference.id)) return reference;
        // "3.2" is a subtask, which is done as a part of task 3.
        const id = reference.id.split(".")[0] ?? "";
        return id === steps[0]?.label ? [] : { ...reference, id };
      });
      const rank = RANKS.get(textOf(task.fields?.get("priority")).toLowerCase());
      return steps.map((step) => ({ step: { ...step, after }, rank }));
    });
    return planOf(queue, tag?.fields?.get("metadata"));
  },
};

function tagIn(root: DataValue): DataValue | undefined {
  return [root, root.fields?.get("master"), ...(root.fields?.values() ?? [])].find(tasksOf);
}

function tasksOf(tag: DataValue | undefined): DataValue[] | undefined {
  return tag?.fields?.get("tasks")?.items;
}
