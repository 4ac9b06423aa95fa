// GSD's plans: `<task>` elements among Markdown. Their content is not escaped, so it is not XML.
import { count } from "../../text/clip.ts";
import { calledOffBy } from "../called-off.ts";
import { asCriteria } from "../criteria.ts";
import { planOf } from "../data/entries.ts";
import { frontMatterIn } from "../data/front-matter.ts";
import type { DraftStep, TextDialect } from "../draft.ts";
import { LIMITS } from "../limits.ts";
import type { NumberedLine } from "../markdown/commonmark.ts";
import { fragmentOf, numbered } from "../markdown/document.ts";
import { readMarks, refuseMarks } from "../marks.ts";
import { cite, Problems } from "../problems.ts";
import { problemWith, readWhole } from "../step.ts";
import { fingerprintOf, titleOf } from "../step-text.ts";
import { commandIn } from "../verify-command.ts";

const OPENING = /^[ \t]*<(task|feature)(?:[ \t][^<>]*)?>/;
const STATUS = /[ \t]status=["']([^"']*)["']/;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export const gsd: TextDialect = {
  name: "gsd",
  expectedForm: "write each like <task><name>Add the parser</name></task>",
  recognises: (text) =>
    /<(?:task|feature)\b/.test(text) &&
    split(text).tasks.some((lines) => /<(?:name|action|what-built)>/.test(joined(lines))),

  read(text, problems) {
    const { tasks, rest, inert } = split(text);
    for (const line of inert)
      problems.warn(line, "this task is in a code fence or a comment, so it is not a step");
    if (tasks.length > LIMITS.steps)
      problems.refuse(1, `the plan has more than ${count(LIMITS.steps, "step")}; split it up`);
    const queue = tasks.flatMap((lines, index) => {
      const step = readTask(lines, problems);
      return step ? { step: { ...step, label: `task-${index + 1}` } } : [];
    });
    const background = fragmentOf(rest, problems);
    for (const block of background.blocks)
      refuseMarks(background, block, "it is not in a <task>", problems);
    const [, earlier] =
      /^depends_on:\s*(?:\[\s*|- )([^\]\s][^\]\r\n]*)/m.exec(frontMatterIn(text)) ?? [];
    if (earlier) problems.warn(1, `this plan depends on ${cite(earlier)}; make sure that is done`);
    const groups = [{ title: "", parent: null, narrative: joined(rest).trim() }];
    return { ...planOf(queue, undefined), groups };
  },
};

const joined = (lines: NumberedLine[]) => lines.map(({ text }) => text).join("\n");

/** Separates the tasks' lines from the rest. A tag in a code fence or a comment is no task. */
function split(text: string): { tasks: NumberedLine[][]; rest: NumberedLine[]; inert: number[] } {
  const inert: number[] = [];
  const tasks: NumberedLine[][] = [];
  const rest: NumberedLine[] = [];
  let task: NumberedLine[] | undefined;
  let inertUntil: RegExp | undefined;
  for (const line of numbered(text, 1)) {
    const fence = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line.text)?.[1];
    if (inertUntil) {
      if (!task && OPENING.test(line.text)) inert.push(line.number);
      if (inertUntil.test(line.text)) inertUntil = undefined;
    } else if (fence) inertUntil = new RegExp(`^\\s*${fence[0]}{${fence.length},}\\s*(?:</.*)?$`);
    else if (/^\s*<!--/.test(line.text) && !line.text.includes("-->")) inertUntil = /-->/;
    else if (OPENING.test(line.text)) {
      task = [];
      tasks.push(task);
    }
    (task ?? rest).push(line);
    // The end of a task also ends a fence that was left open in it.
    if (task && /<\/(?:task|feature)>\s*$/.test(line.text)) task = inertUntil = undefined;
  }
  return { tasks, rest, inert };
}

/** The contents of the elements called `name`. */
function elementsIn(text: string, name: string): string[] {
  return text
    .split(`<${name}>`)
    .slice(1)
    .map((part) =>
      (part.split(`</${name}>`)[0] ?? "")
        .replace(/<!\[CDATA\[|\]\]>/g, "")
        .replace(/&(amp|lt|gt|quot|apos);/g, (_, entity: string) => ENTITIES[entity] ?? "")
        .trim(),
    );
}

function readTask([first, ...others]: NumberedLine[], problems: Problems): DraftStep | null {
  if (!first) return null;
  const tag = OPENING.exec(first.text)?.[0] ?? "";
  const status = STATUS.exec(tag)?.[1] ?? "";
  // The status is left out, so that ticking a task keeps its fingerprint.
  const lines = [{ ...first, text: first.text.replace(STATUS, "").trimStart() }, ...others];
  const step = readWhole(fragmentOf(lines, problems), first.number, problems);
  if (!step) return null;
  const inside = (name: string) => elementsIn(step.text, name);
  const [name = /\bname="([^"]+)"/.exec(tag)?.[1] ?? "Checkpoint"] = [
    ...["name", "title", "n", "what-built", "decision", "action"].flatMap(inside),
  ];
  const nameLines = fragmentOf([{ ...first, text: name.split("\n")[0] ?? "" }], problems);
  const [leaf] = nameLines.blocks;
  step.title = titleOf((leaf && readMarks(nameLines, leaf, new Problems("")).words) || name);

  const automated = inside("automated");
  for (const command of (automated.length > 0 ? automated : inside("verify")).flatMap(commandIn)) {
    const problem = problemWith("this command", command);
    if (problem) problems.error(first.number, problem);
    step.checks.push({ kind: "command", command, once: true });
  }
  step.fingerprint = fingerprintOf([step.fingerprint], step.checks);
  step.needsApproval ||= /\btype=["']checkpoint/.test(tag);
  step.done = /^(?:done|completed?)$/i.test(status);
  step.tick = (source) => {
    const { start } = source.line(first.number);
    const text = `${tag.replace(STATUS, "").slice(0, -1)} status="done">`;
    return [{ start, end: start + tag.length, text }];
  };
  const criteria = ["acceptance_criteria", "done"].flatMap(inside);
  return {
    ...step,
    ...calledOffBy(status),
    ...asCriteria(criteria.flatMap((text) => text.split(/\n\s*(?=[-*] )/))),
  };
}
