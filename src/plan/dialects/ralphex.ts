// ralphex's plans: "Task N" or "Iteration N" headings over checkboxes, and commands that validate
// every task.
import type { MarkdownDialect } from "../draft.ts";
import { headingTasks, readHeadings } from "../heading-steps.ts";
import { boxIn } from "../markdown/boxes.ts";
import type { MarkdownBlock } from "../markdown/commonmark.ts";
import { type DocumentOutline, itemsIn, nameOf } from "../markdown/outline.ts";
import { codeIn, spansOf } from "../markdown/spans.ts";
import type { Problems } from "../problems.ts";
import { problemWith } from "../step.ts";

const tasksIn = (outline: DocumentOutline) =>
  headingTasks(outline, ["task", "iteration"], { nested: true });

export const ralphex: MarkdownDialect = {
  name: "ralphex",
  expectedForm: 'write each as a heading over boxes, like "### Task 1: Add the parser"',
  recognises: (outline) => tasksIn(outline).some(({ boxes }) => boxes.length > 0),
  stepsIn: (outline) => tasksIn(outline).map((task) => task.heading),

  read(outline, problems) {
    const tasks = tasksIn(outline);
    // Skip "Validation commands" inside a task: they may not pass until that task is done.
    const inTasks = new Set(tasks.flatMap(({ body }) => body));
    const checks = outline.sections
      .filter(
        ({ heading }) =>
          heading && !inTasks.has(heading) && nameOf(heading) === "validation commands",
      )
      .flatMap(({ blocks }) => blocks.flatMap((block) => commandsIn(block, problems)));
    return { ...readHeadings(outline, tasks, problems), checks: [...new Set(checks)] };
  },
};

function commandsIn(block: MarkdownBlock, problems: Problems): string[] {
  if (block.type === "code_block")
    problems.warn(block.line, "only bullets are validation commands; this is not run");
  return itemsIn([block]).flatMap(({ children: [leaf], line }) => {
    const command = leaf && commandIn((boxIn(leaf)?.rest ?? leaf.content).trim());
    const problem = command && problemWith("this command", command);
    if (problem) problems.error(line, problem);
    if (!command)
      problems.warn(
        line,
        "this is not plainly one command, so it is not run; start it with one in backticks",
      );
    return command || [];
  });
}

/**
 * The command in a bullet: the code span at its start or after its label. A bullet with no code
 * span is itself the command, unless it starts like a sentence.
 */
function commandIn(text: string): string | undefined {
  const spans = [...spansOf(text)];
  const at = spans.findIndex(({ kind }) => kind === "code");
  const code = spans[at];
  if (!code) return /^[a-z./][^\n]*$/.test(text) ? text : undefined;
  return at === 0 || /(?::[*_]*|^run)$/i.test(spans[0]?.source.trim() ?? "")
    ? codeIn(code)
    : undefined;
}
