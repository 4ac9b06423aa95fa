// Cursor's plans: the to-dos in the front matter are the steps, and the Markdown is their background.
import { calledOffBy } from "../called-off.ts";
import { planOf, setField } from "../data/entries.ts";
import { frontMatterIn, parseFrontMatter } from "../data/front-matter.ts";
import { referencesIn, textOf } from "../data/value.ts";
import type { TextDialect } from "../draft.ts";
import { fragmentOf, numbered, parseDocument } from "../markdown/document.ts";
import { refuseMarks } from "../marks.ts";
import { readWhole } from "../step.ts";
import { linkTasks } from "../tracker.ts";

export const cursor: TextDialect = {
  name: "cursor",
  expectedForm: 'list them under "todos:" in the front matter, like "- content: Add the parser"',
  recognises(text) {
    const [, todos = ""] = frontMatterIn(text).split(/^["']?todos["']?[ \t]*:/m);
    return /\bcontent["']?[ \t]*:/.test(todos);
  },

  read(text, problems) {
    const root = parseFrontMatter(text, problems);
    const tasks = (root.fields?.get("todos")?.items ?? []).flatMap((todo) => {
      const field = (key: string) => textOf(todo.fields?.get(key));
      const lines = numbered(field("content") || textOf(todo), todo.line);
      const step = readWhole(fragmentOf(lines, problems), todo.line, problems);
      if (!step) return [];
      step.label = field("id") || null;
      step.done = /^(?:completed?|done)$/i.test(field("status"));
      step.tick = (source) => setField(source, todo, "status", "completed", "content");
      const after = referencesIn(todo, "dependencies", problems);
      return { step: { ...step, ...calledOffBy(field("status")), after }, own: step.after };
    });
    const queue = linkTasks(tasks, problems);
    for (const [index, { step }] of queue.entries()) step.after.push(...(tasks[index]?.own ?? []));

    const body = parseDocument(text, problems);
    for (const block of body.blocks)
      refuseMarks(body, block, "only the `content` of a to-do is a step", problems);
    const overview = textOf(root.fields?.get("overview"));
    const narrative = [overview, ...body.lines.map((line) => line.text)].join("\n").trim();
    const title = textOf(root.fields?.get("name"));
    return { ...planOf(queue, undefined), groups: [{ title, parent: null, narrative }] };
  },
};
