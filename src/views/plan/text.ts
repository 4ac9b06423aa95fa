import { stagesOf } from "../../plan/graph.ts";
import {
  type Check,
  describeCheck,
  isToRun,
  needsTests,
  type Plan,
  type Step,
} from "../../plan/plan.ts";
import { count, grouped } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";

/**
 * Describes a plan for the terminal: which steps would run, in what order and with which checks.
 */
export function planText(plan: Plan, file: string): string {
  const done = plan.steps.filter((step) => step.done);
  const toRun = plan.steps.filter(isToRun);
  const paragraphs = [
    [
      `${file}: ${count(plan.steps.length, "step")}, ${grouped(toRun.length)} to run ` +
        `(${plan.dialect} dialect)`,
    ],
    ...phasesOf(plan).map((phase, index) => phaseLines(plan, phase, index)),
    titled("Already done", done.map(nameOf)),
    titled(
      "Skipped",
      plan.steps.flatMap((step) => (step.calledOff ? `${nameOf(step)}: ${step.calledOff}` : [])),
    ),
    titled("Checked at every landing", plan.checks),
    summary(toRun),
    plan.warnings.map((warning) => `warning: ${warning}`),
  ];
  const text = paragraphs.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return printable(`${text.join("\n\n")}\n`);
}

interface Phase {
  sideBySide: boolean;
  steps: Step[];
}

/** Splits a plan into phases: its stages, with consecutive one-step stages of a group merged. */
function phasesOf(plan: Plan): Phase[] {
  const phases: Phase[] = [];
  for (const steps of stagesOf(plan)) {
    const last = phases.at(-1);
    const sideBySide = steps.length > 1;
    if (last && !last.sideBySide && !sideBySide && last.steps[0]?.group === steps[0]?.group)
      last.steps.push(...steps);
    else phases.push({ sideBySide, steps });
  }
  return phases;
}

function phaseLines(plan: Plan, { sideBySide, steps }: Phase, index: number): string[] {
  const groups = new Set(steps.map((step) => plan.groups[step.group]?.title).filter(Boolean));
  const order = steps.length === 1 ? "" : sideBySide ? ", side by side" : ", one after another";
  const heading = `${index === 0 ? "First" : "Then"}${order}${groups.size > 0 ? ` (${[...groups].join("; ")})` : ""}`;
  return titled(heading, steps.flatMap(stepLines));
}

function stepLines(step: Step): string[] {
  const details = [
    ...step.checks.map(checkLine),
    needsTests(step) && "no check, so it needs tests",
    step.needsNoProof &&
      (step.checks.length > 0 ? "needs no proof" : "no check, and needs no proof"),
    step.needsApproval && "needs approval",
    step.after.length > 0 && `after: ${step.after.join(", ")}`,
    step.agent !== null && `agent: ${step.agent}`,
    step.providers.length > 0 && `agent is one of: ${step.providers.join(", ")}`,
    step.differentFrom.length > 0 && `not the agent of: ${step.differentFrom.join(", ")}`,
    step.edits.length > 0 && `may edit: ${step.edits.join(", ")}`,
  ];
  return [nameOf(step), ...details.filter(Boolean).map((detail) => `    ${detail}`)];
}

function checkLine(check: Check): string {
  return `${check.kind === "command" && check.once ? "check once" : "check"}: ${describeCheck(check)}`;
}

function summary(toRun: Step[]): string[] {
  const unchecked = toRun.filter(needsTests);
  const held = toRun.filter((step) => step.needsApproval);
  const lines = [];
  if (unchecked.length > 0)
    lines.push(
      `Tests needed for ${listed(unchecked)}: with no check, a step is unproved unless its agent's tests prove it.`,
      "Add `accept: COMMAND` to give a step a check, or `step-proof: none` if it needs no proof.",
    );
  else if (toRun.length > 0) {
    const excused = toRun.some((step) => step.checks.length === 0) ? ", or needs no proof" : "";
    lines.push(`Every step to run has a check${excused}.`);
  }
  if (held.length > 0) lines.push(`Approval needed for ${listed(held)}.`);
  return lines;
}

function listed(steps: Step[]): string {
  const ids = steps.slice(0, 5).map((step) => step.id);
  return (
    `${count(steps.length, "step")} ` +
    `(${ids.join(", ")}${steps.length > ids.length ? ", …" : ""})`
  );
}

function nameOf(step: Step): string {
  return `${step.title}  [${step.id}]`;
}

function titled(heading: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [`${heading}:`, ...lines.map((line) => `  ${line}`)];
}
