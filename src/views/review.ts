// The output of `proctor review`: one item for each step that a person should look at.
import type { ReviewedStep } from "../queries/review.ts";
import { count, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import { indent, type Paint } from "./style.ts";

const LABELS: Record<ReviewedStep["kind"], string> = {
  held: "A failing test or check was changed",
  removed: "Tests were removed",
  skipped: "Tests were skipped",
  loosened: "Tests were loosened",
  changed: "Passing tests were changed",
  unproved: "Proof is required, and lacking",
  doubted: "It may be a shortcut",
};

export function reviewText(steps: ReviewedStep[], paint: Paint, runFlag: string): string {
  const waiting = steps.filter(({ waits }) => waits);
  const doubted = steps.length - waiting.length;
  const step = waiting.length === 1 ? quote(waiting[0]?.step ?? "") : "STEP";
  const closing = [
    waiting.length > 0
      ? `${count(waiting.length, "step")} to review. An approval covers just what is listed here.`
      : "Nothing waits for review.",
    ...(doubted > 0
      ? [`Doubts are listed for ${count(doubted, "step")}, with no approval needed.`]
      : []),
  ];
  const commands = [
    ...(steps.some(({ diff }) => /^\\ Left out/m.test(diff)) ? ["review --full"] : []),
    ...(waiting.length > 0 ? [`approve ${step}`, "approve --all"] : []),
    ...(steps.length > 0 ? [`reject ${step} "what to do instead"`] : []),
  ];
  return [
    ...steps.map((each) => stepText(each, paint)),
    closing.join("\n"),
    commands.map((command) => `  proctor ${command}${runFlag}`).join("\n"),
  ]
    .join("\n\n")
    .trimEnd();
}

function stepText(item: ReviewedStep, paint: Paint): string {
  const { step, kind, waits, commit, proof, agentsReasons } = item;
  const part = (title: string, body: string) =>
    `${paint("bold", title)}\n${indent(printable(body).trimEnd(), 2)}`;
  const facts = [
    kind === "held" ? "not landed" : `landed as ${short(commit)}`,
    ...(proof ? [proof] : []),
    ...(waits ? [] : ["needs no approval"]),
  ];
  return [
    paint(
      kind === "changed" || !waits ? "yellow" : "red",
      printable(`━━ ${step}: ${LABELS[kind]} (${facts.join("; ")})`),
    ),
    part("The step", item.stepText),
    ...(waits ? [part("The agent's reason", agentsReasons.join("\n") || "It gave none.")] : []),
    part("Proctor found", item.findings.join("\n")),
    printable(item.diff).replace(/^[+\\-].*/gm, (line) =>
      paint(line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim", line),
    ),
  ]
    .join("\n")
    .trimEnd();
}
