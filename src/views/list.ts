// The table that `proctor list` prints.
import type { ListedRun } from "../actions/list.ts";
import { pullText } from "../rules/pull.ts";
import { oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { headlineOf, type Paint, spendText } from "./style.ts";

const HEADINGS = ["Plan", "State", "Landed", "Branch", "Last active", "Cost"];
const STATE_COLUMN = HEADINGS.indexOf("State");

export function listText(runs: ListedRun[], paint: Paint): string {
  if (runs.length === 0)
    return "No plan has been run in this repository; start with `proctor run PLAN`.";
  const showsPulls = runs.some(({ status }) => status.pull);
  const headings = showsPulls ? [...HEADINGS, "Pull request"] : HEADINGS;
  const reused = new Set(runs.flatMap(({ status }) => (status.replaced ? status.plan : [])));
  const rows = runs.map(({ status, title, updatedAt }) => {
    const plan =
      title && reused.has(status.plan) ? `${status.plan} (${oneLine(title, 30)})` : status.plan;
    const [headline, colour] = headlineOf(status);
    if (status.damaged) {
      const cells = [status.plan, "Damaged", "unknown", status.branch, "unknown", "unknown"];
      return { colour, cells: cells.map(printable) };
    }
    const landed = status.steps.filter(({ state }) => state === "completed").length;
    const cost = status.costUsd === null ? "unknown" : spendText({ ...status, tokens: null });
    const cells = [plan, headline, `${landed} of ${status.steps.length}`, status.branch];
    const pull = status.pull ? [pullText(status.pull, { namesChecks: false })] : [];
    return { colour, cells: [...cells, localTime(updatedAt), cost, ...pull].map(printable) };
  });
  const widths = headings.map((heading, column) =>
    rows.reduce((most, { cells }) => Math.max(most, cells[column]?.length ?? 0), heading.length),
  );
  const padded = (cells: string[]) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0));
  const lines = rows.map(({ cells, colour }) =>
    padded(cells).map((cell, column) => (column === STATE_COLUMN ? paint(colour, cell) : cell)),
  );
  return [
    paint("dim", padded(headings).join("  ").trimEnd()),
    ...lines.map((cells) => cells.join("  ").trimEnd()),
    ...runs.flatMap(({ status }) => (status.damaged ? printable(status.reason ?? "") : [])),
  ].join("\n");
}

/** Such as "2026-03-01 09:30". */
function localTime(at: number): string {
  const shifted = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace("T", " ");
}
