import { isToRun, type Plan } from "../../plan/plan.ts";
import { count, few, grouped, oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";

const TITLES_SHOWN = 8;

/** Lists the ways in which a plan can be read, numbered, each with its first steps. */
export function readingsText(file: string, readings: { plan: Plan }[]): string {
  const paragraphs = readings.map(({ plan: { dialect, steps } }, index) =>
    [
      `${index + 1}. As ${dialect}: ${count(steps.length, "step")}, ${grouped(steps.filter(isToRun).length)} to run`,
      ...few(
        steps.map(({ title }) => oneLine(title, 72)),
        TITLES_SHOWN,
      ),
    ].join("\n     "),
  );
  return printable(
    `Proctor is not sure what the steps of ${file} are.\n\n${paragraphs.join("\n\n")}\n\n`,
  );
}
