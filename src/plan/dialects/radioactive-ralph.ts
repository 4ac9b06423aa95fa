// radioactive-ralph's plans: the native grammar, with a `ralph-task` block of JSON in any step.
import { parseJson } from "../data/json.ts";
import { isEmpty, referencesIn, textOf } from "../data/value.ts";
import type { DraftPlan, DraftStep, MarkdownDialect } from "../draft.ts";
import type { MarkdownBlock } from "../markdown/commonmark.ts";
import { leavesOf } from "../markdown/document.ts";
import { isTaskBlock } from "../marks.ts";
import { cite, type Problems } from "../problems.ts";
import { native } from "./native.ts";

/**
 * The keys that proctor supports. `team` is only a label. Any other key is refused, because it may
 * be a restriction that proctor would not enforce.
 */
const KEYS = ["id", "after", "providers", "differentFrom", "team"];

const taskBlocksIn = (blocks: MarkdownBlock[]) => leavesOf(blocks).filter(isTaskBlock);

export const radioactiveRalph: MarkdownDialect = {
  ...native,
  name: "radioactive-ralph",
  recognises: ({ document }) => taskBlocksIn(document.blocks).length > 0,

  read(outline, problems) {
    const draft = native.read(outline, problems);
    waitForWholeGroups(draft);
    const steps = new Map(draft.steps.map((step) => [step.line, step]));
    const unread = new Set(taskBlocksIn(outline.document.blocks));
    for (const item of native.stepsIn(outline)) {
      const [block] = taskBlocksIn([item]);
      const step = steps.get(item.line);
      if (!block || !step) continue;
      applyBlock(block, step, problems);
      unread.delete(block);
    }
    for (const { line } of unread) {
      problems.error(
        line,
        "this `ralph-task` block has no step of its own; indent it under one, and give each step one",
      );
    }
    return draft;
  },
};

/**
 * Makes each group wait for every step of the group before it. Waiting for the last step is not
 * enough, because `after` can make a list's steps run out of order.
 */
function waitForWholeGroups({ steps, barriers }: DraftPlan): void {
  let members: number[] = [];
  for (const [index, { group, barrier }] of steps.entries()) {
    if (barrier !== null && group !== steps[index - 1]?.group) {
      barriers[barrier] = members;
      members = [];
    }
    members.push(index);
  }
}

function applyBlock(block: MarkdownBlock, step: DraftStep, problems: Problems): void {
  const task = parseJson(block.content, problems, block.line);
  if (!task.fields)
    problems.error(block.line, 'a `ralph-task` block holds one JSON object, like {"id": "build"}');
  for (const [key, value] of task.fields ?? []) {
    if (KEYS.includes(key) || isEmpty(value)) continue;
    problems.error(
      value.line,
      `proctor cannot honour ${cite(key)}; remove it if the step may run without it`,
    );
  }
  const id = task.fields?.get("id");
  if (id && step.ownId)
    problems.error(id.line, `this step already has the id ${cite(step.ownId.id)}; keep one`);
  else if (id) step.ownId = { id: textOf(id), line: id.line };

  const after = task.fields?.get("after");
  if (after && after.scalar !== null) step.barrier = null;
  step.after = step.after.concat(referencesIn(task, "after", problems));
  step.differentFrom = referencesIn(task, "differentFrom", problems);
  step.providers = referencesIn(task, "providers", problems).map((provider) => provider.id);
  if (step.agent !== null && step.providers.length > 0 && !step.providers.includes(step.agent)) {
    problems.error(
      block.line,
      `the step's agent, ${cite(step.agent)}, is not among its \`providers\`; change one of them`,
    );
  }
}
