// What `proctor open` and `proctor submit` tell a person.
import type { OpenedStep } from "../actions/takeover/open.ts";
import type { Refusal } from "../rules/facts.ts";
import { type Attempt, changedSomething } from "../rules/state.ts";
import { few, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { indent, lastLines, mark, type Paint } from "./style.ts";

const HOLDS: Record<OpenedStep["holds"], string> = {
  nothing: "Its worktree holds the run's tip, as no attempt left any edits.",
  attempt: "Its worktree holds the last attempt, as uncommitted edits to the run's tip.",
  edits: "Its worktree is as you left it.",
  updated: "Your edits have been moved onto the run's new tip, and are uncommitted there.",
};

export function openedText(opened: OpenedStep, paint: Paint, runFlag: string): string {
  const { step, conflicts, refusal, question, checks, earlier } = opened;
  const commands = [
    `cd ${quote(opened.path)}`,
    `. ${quote(opened.envFile)}  # its ports and variables`,
    "proctor submit  # when you are done",
    `proctor retry ${step}${runFlag}  # or hand it back to an agent`,
  ];
  return [
    `${step} is yours, and no agent will work on it. ${HOLDS[opened.holds]}`,
    conflicts.length > 0 &&
      `The edits conflict with the tip in ${few(conflicts, 20).join(", ")}. ` +
        "Between conflict markers, the tip's lines come first.",
    refusal && `The last attempt was refused.\n${refusalText(refusal)}`,
    question && `The last attempt asked:\n${indent(question)}`,
    checks.length > 0 && `It must pass:\n${indent(checks.join("\n"))}`,
    earlier.length > 0 && `Your earlier edits are still in:\n${indent(earlier.join("\n"))}`,
  ]
    .flatMap((text) => (text ? printable(text) : []))
    .concat(commands.map((command) => `  ${paint("bold", printable(command))}`).join("\n"))
    .join("\n\n");
}

export function verdictText(attempt: Attempt, paint: Paint, runFlag: string): string {
  const { step, end, verification } = attempt;
  const say = (state: Parameters<typeof mark>[1], text: string) =>
    `${mark(paint, state)} ${printable(text)}`;
  switch (end?.as) {
    case "landed":
      return say(
        "completed",
        verification && changedSomething(verification)
          ? `Your work on ${step} passed, and landed as ${short(verification.commit)}.`
          : `${step} passed with no change.`,
      );
    case "refused":
      return say(
        "failed",
        `Your work on ${step} was refused.\n${refusalText(end.refusal)}\n` +
          "Your worktree is as you left it. Mend the work there, and submit again.",
      );
    case "held":
      return say(
        "input-required",
        `Your work on ${step} waits for approval.\n${refusalText(end.refusal)}\n` +
          `If you meant that, allow it with \`proctor approve ${step}${runFlag}\`. Or change it, and submit again.`,
      );
    case "dropped":
      return say(
        "pending",
        `Your work on ${step} was set aside: ${end.why}. Its worktree is kept.`,
      );
    default:
      return say("pending", `Your work on ${step} is stored, and the next run will verify it.`);
  }
}

function refusalText({ reason, detail }: Pick<Refusal, "reason" | "detail">): string {
  return indent([reason, ...(detail.trim() ? [lastLines(detail.trim())] : [])].join("\n"));
}
