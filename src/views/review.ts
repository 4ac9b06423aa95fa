// The output of `proctor review`: the test edits that wait for a person's approval.
import type { ReviewItem } from "../queries/review.ts";
import { count, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { indent, type Paint } from "./style.ts";

const LABELS: Record<ReviewItem["kind"], string> = {
  held: "A failing test was changed",
  unproved: "Proof is required, and lacking",
  removed: "Tests were removed",
  skipped: "Tests were skipped",
  loosened: "Tests were loosened",
  changed: "Passing tests were changed",
};

export function reviewText(items: ReviewItem[], paint: Paint, runFlag: string): string {
  if (items.length === 0) return "No test edit waits for review.";
  const step = new Set(items.map((item) => item.step)).size === 1 ? items[0]?.step : "STEP";
  const commands = [`approve ${step}`, "approve --all", `reject ${step} "what to do instead"`];
  const closing = `${count(items.length, "edit")} to review. An approval covers just what is shown here.`;
  return [
    ...items.map((item) => itemText(item, paint)),
    closing,
    commands.map((command) => `  proctor ${command}${runFlag}`).join("\n"),
  ].join("\n\n");
}

function itemText(item: ReviewItem, paint: Paint): string {
  const part = (title: string, body: string) =>
    `${paint("bold", title)}\n${indent(printable(body).trimEnd(), 2)}`;
  const where = item.kind === "held" ? "not landed" : `landed as ${short(item.commit)}`;
  const what =
    item.files.length > 0
      ? `${LABELS[item.kind]}: ${item.files.join(", ")}`
      : item.kind === "unproved"
        ? LABELS.unproved
        : "Tests no longer run";
  return [
    paint(
      item.kind === "changed" ? "yellow" : "red",
      printable(`━━ ${what} (${item.step}, ${where})`),
    ),
    part("The step", item.stepText),
    part("The agent's reason", item.agentsReason ?? "It gave none."),
    part("Proctor found", item.findings.join("\n")),
    printable(item.diff).replace(/^[+-].*/gm, (line) =>
      paint(line.startsWith("+") ? "green" : "red", line),
    ),
  ].join("\n");
}
