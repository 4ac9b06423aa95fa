// ralphy's tasks.yaml: entries in file order, with those of one parallel group taken together.
import { planOf, readEntry } from "../data/entries.ts";
import { type DataValue, textOf } from "../data/value.ts";
import type { DataDialect } from "../draft.ts";
import type { Check } from "../plan.ts";
import type { Problems } from "../problems.ts";
import { problemWith } from "../step.ts";

/**
 * Matches an `expect` that only means success. Any other is about the command's output, which an
 * exit status cannot confirm.
 */
const PLAIN_SUCCESS =
  /^(?:|no errors?|success|exits? (?:code )?0|(?:all )?(?:tests? )?pass(?:es)?)\.?$/i;

const tasksIn = (root: DataValue) => root.fields?.get("tasks")?.items ?? [];

export const ralphyYaml: DataDialect = {
  name: "ralphy-yaml",
  format: "YAML",
  expectedForm: 'list them under "tasks:", like "- title: Add the parser"',
  recognises: (root) => tasksIn(root).some((task) => task.fields?.has("title")),
  stepsIn: tasksIn,

  read(root, problems) {
    const groupStarts = new Map<number, number>();
    const queue = tasksIn(root).flatMap((task, index) => {
      const steps = readEntry(
        task,
        {
          done: { key: "completed", values: [true] },
          trackingFields: ["parallel_group"],
          checks: (entry) => checksOf(entry, problems),
        },
        problems,
      );
      const batch = Number(textOf(task.fields?.get("parallel_group")));
      if (batch > 0 && !groupStarts.has(batch)) groupStarts.set(batch, index);
      return steps.map((step) =>
        batch > 0 ? { step, batch, rank: groupStarts.get(batch) } : { step, rank: index },
      );
    });
    return planOf(queue, root);
  },
};

/**
 * The checks in a task's `verify` field. Only entries with a `command` count; others may be prose.
 */
function checksOf(task: DataValue, problems: Problems): Check[] {
  const verify = task.fields?.get("verify");
  return (verify?.items ?? (verify ? [verify] : [])).flatMap(({ fields, line }): Check[] => {
    const command = textOf(fields?.get("command"));
    if (command === "" || !PLAIN_SUCCESS.test(textOf(fields?.get("expect")))) return [];
    const problem = problemWith("this command", command);
    if (problem) problems.error(line, problem);
    return [{ kind: "command", command, once: true }];
  });
}
