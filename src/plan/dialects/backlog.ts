// Backlog.md's tasks: each file is one step, with its state in front matter.
import { calledOffBy } from "../called-off.ts";
import { planOf, setField } from "../data/entries.ts";
import { frontMatterIn, parseFrontMatter } from "../data/front-matter.ts";
import { referencesIn, textOf } from "../data/value.ts";
import type { DraftPlan, TextDialect } from "../draft.ts";
import { parseDocument } from "../markdown/document.ts";
import type { Problems } from "../problems.ts";
import { readWhole } from "../step.ts";
import { linkTasks, type TrackedTask } from "../tracker.ts";

const RANKS = new Map(Object.entries({ high: -1, medium: 0, low: 1 }));
const SIGNS = [
  /^id:\s*["']?[a-z]+-\d+(?:\.\d+)*["']?[ \t]*$/im,
  /^title:/m,
  /^status:/m,
  /^(?:dependencies|assignee|created_date):/m,
];

export const backlog: TextDialect = {
  name: "backlog",
  expectedForm: "give each task a file, with an `id`, a `title` and a `status` in its front matter",
  recognises: (text) => SIGNS.every((sign) => sign.test(frontMatterIn(text))),
  read: (text, problems) => planOfTasks(readTask(text, problems), problems),
};

/** The task in one file, or nothing if it has no title. */
export function readTask(text: string, problems: Problems): TrackedTask[] {
  const root = parseFrontMatter(text, problems);
  const field = (key: string) => textOf(root.fields?.get(key));
  if (field("title") === "") return [];
  const step = readWhole(parseDocument(text, problems), 1, problems, field("title"));
  if (!step) return [];
  step.label = field("id") || null;
  step.done = /^(?:done|completed?|closed)$/i.test(field("status"));
  step.tick = (source) => setField(source, root, "status", "Done");
  step.after.push(...referencesIn(root, "dependencies", problems));
  const isDraft = /^draft$/i.test(field("status")) && { calledOff: "it is a draft" };
  return [
    {
      step: { ...step, ...calledOffBy(field("status")), ...isDraft },
      rank: RANKS.get(field("priority").toLowerCase()),
      parent: field("parent_task_id"),
    },
  ];
}

export function planOfTasks(tasks: TrackedTask[], problems: Problems): DraftPlan {
  // A project may change its prefix or its padding, so `task-07` and `BACK-7` are one task.
  const numberOf = (id: string) => id.replace(/^[a-z]+-|(?<!\d)0+(?=\d)/gi, "");
  return planOf(linkTasks(tasks, problems, numberOf), undefined);
}
