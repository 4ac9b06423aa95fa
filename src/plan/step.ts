import { posix } from "node:path";
import { count, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { criteriaOf } from "./criteria.ts";
import type { StepDirective } from "./directives.ts";
import { type DraftStep, plainStep } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { boxIn, tickBox } from "./markdown/boxes.ts";
import type { MarkdownBlock } from "./markdown/commonmark.ts";
import {
  fragmentOf,
  leavesOf,
  type MarkdownDocument,
  numbered,
  sourceOf,
} from "./markdown/document.ts";
import { codeIn, spansOf } from "./markdown/spans.ts";
import { readMarks } from "./marks.ts";
import { isHidden } from "./plan.ts";
import { cite, type Problems } from "./problems.ts";
import { fingerprintOf, titleOf } from "./step-text.ts";

/**
 * Reads one step from a list item, or from a heading and its section. Null if the blocks hold no
 * text. `implied` are directives that the dialect writes in its own syntax.
 */
export function readStep(
  document: MarkdownDocument,
  blocks: [MarkdownBlock, ...MarkdownBlock[]],
  group: number,
  problems: Problems,
  implied: StepDirective[] = [],
): DraftStep | null {
  const [{ line }] = blocks;
  const leaves = leavesOf(blocks);
  const marked = leaves.map((leaf) => readMarks(document, withoutBox(leaf), problems));
  const words = marked.map((leaf) => leaf.words).filter((text) => text.trim() !== "");
  const directives = marked.flatMap((leaf) => leaf.directives).concat(implied);
  const needsApproval = marked.some((leaf) => leaf.approvals.length > 0);

  if (words[0] === undefined) {
    if (directives.length === 0 && !needsApproval)
      problems.warn(line, "this item is empty, so it is not a step");
    else
      problems.error(
        line,
        "this item does not say what to do; give it words, or indent it under its step",
      );
    return null;
  }

  const [opening] = leaves;
  const step = plainStep({
    title: titleOf(words[0]),
    text: blocks.map((block) => sourceOf(document, block)).join("\n\n"),
    line,
    group,
    done: Boolean(opening && boxIn(opening)?.ticked),
    tick: (source) => tickBox(source, opening),
  });
  step.needsApproval = needsApproval;
  for (const directive of directives) {
    const problem = applyDirective(directive, step);
    if (problem) problems.error(directive.line, problem);
  }
  if (step.checks.some(isHidden)) step.text = withoutHiddenChecks(step.text, document, leaves);
  step.fingerprint = fingerprintOf(words, step.checks);
  return {
    ...step,
    ...criteriaOf(blocks.flatMap((block) => (block.type === "item" ? block.children : block))),
  };
}

/** Reads all of `document` as the step on `line`. A `title` is put above its text. */
export function readWhole(
  document: MarkdownDocument,
  line: number,
  problems: Problems,
  title?: string,
): DraftStep | null {
  const heading = title === undefined ? [] : numbered(`# ${oneLine(title, Infinity)}\n`, line);
  const whole =
    heading.length > 0 ? fragmentOf([...heading, ...document.lines], problems) : document;
  const [first, ...others] = whole.blocks;
  if (!first) problems.warn(line, "this item is empty, so it is not a step");
  const step = first && readStep(whole, [first, ...others], 0, problems);
  return step ? { ...step, line } : null;
}

/** A step's text goes to agents and into commit messages, so it must name no hidden command. */
function withoutHiddenChecks(text: string, document: MarkdownDocument, leaves: MarkdownBlock[]) {
  return leaves
    .filter(({ type }) => type !== "code_block")
    .flatMap((leaf) => [...spansOf(sourceOf(document, leaf))])
    .filter((span) => span.kind === "code" && /^[\s>]*accept-hidden\s*:/i.test(codeIn(span)))
    .reduce((rest, { source }) => rest.replaceAll(` ${source}`, "").replaceAll(source, ""), text);
}

function withoutBox(leaf: MarkdownBlock): MarkdownBlock {
  const box = boxIn(leaf);
  return box ? { ...leaf, content: box.rest } : leaf;
}

/**
 * What is wrong with a directive's value or a command, if anything. `label` names it to the user.
 */
export function problemWith(label: string, value: string): string | null {
  if (!/[^\s,]/.test(value)) return `${label} is empty; give it a value, or remove it`;
  if (value.length > LIMITS.directiveLength) {
    return `${label} has over ${count(LIMITS.directiveLength, "character")}; shorten it, or put it in a script`;
  }
  // Control characters could hide part of a command from a person who reads it before trusting it.
  return printable(value) === value
    ? null
    : `${label} holds a control character that cannot be shown; remove it`;
}

/** Records `directive` in `step`, or says what is wrong with it. */
function applyDirective({ name, value, line }: StepDirective, step: DraftStep): string | null {
  const label = cite(`${name}:`);
  const problem = problemWith(label, value);
  if (problem) return problem;
  switch (name) {
    case "accept":
      step.checks.push({ kind: "command", command: value });
      return null;
    case "accept-once":
      step.checks.push({ kind: "command", command: value, once: true });
      return null;
    case "accept-hidden":
      step.checks.push({ kind: "command", command: value, hidden: true });
      return null;
    case "accept-file": {
      const path = insideRepository(value.replace(/^(["'])(.*)\1$/, "$2").replaceAll("\\", "/"));
      if (path === null) return notInside(value);
      step.checks.push({ kind: "file", path: path.replace(/\/$/, "") });
      return null;
    }
    case "step-id":
      if (step.ownId)
        return `this step already has the id ${cite(step.ownId.id)}; keep one ${label}`;
      step.ownId = { id: value.normalize(), line };
      return null;
    case "step-after":
      for (const id of value.normalize().match(/[^\s,]+/g) ?? []) step.after.push({ id, line });
      return null;
    case "step-agent":
      if (step.agent !== null)
        return `this step already has the agent ${cite(step.agent)}; keep one ${label}`;
      step.agent = value;
      return null;
    case "step-proof":
      if (value.toLowerCase() !== "none")
        return `${label} takes only the value \`none\`, which excuses the step from --require-proof`;
      step.needsNoProof = true;
      return null;
    case "step-issue": {
      const written = value.match(/[^\s,]+/g) ?? [];
      if (!written.every((number) => /^#?[1-9]\d{0,8}$/.test(number)))
        return `${label} takes the numbers of issues in this repository, like \`step-issue: 12\``;
      const numbers = written.map((number) => Number(number.replace("#", "")));
      step.issues = [...(step.issues ?? []), ...numbers];
      return null;
    }
    case "step-edits":
      // A comma separates globs, except between braces.
      for (const written of value.match(/(?:\{[^{}]*\}|[^,])+/g) ?? []) {
        const glob = insideRepository(written.trim());
        if (glob === null) return notInside(written);
        step.edits.push(glob);
      }
      return null;
  }
}

/** Normalises a path. Null if it is outside the repository or inside `.git`. */
function insideRepository(written: string): string | null {
  const path = posix.normalize(written);
  return /^(?:\/|[a-z]:\/|(?:~|\.|\.\.|\.git)(?:\/|$))/i.test(path) ? null : path;
}

function notInside(path: string): string {
  return `${cite(path)} is not a path inside the repository; write it from the root, like \`src/main.ts\``;
}
