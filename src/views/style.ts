// Colours, symbols and phrases that the terminal views share.

import type { RunStatus, StepStatus } from "../rules/status.ts";
import type { StepState } from "../rules/step-state.ts";
import { type RunStanding, runHeadline } from "../rules/wording.ts";
import { failureLines } from "../text/check-output.ts";
import { grouped } from "../text/clip.ts";
import { formatCost } from "../text/cost.ts";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

/**
 * Returns a function that colours text if `stream` supports colour, and otherwise leaves it plain.
 */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  if (!stream.isTTY || !stream.hasColors()) return (_, text) => text;
  return (colour, text) => `\x1b[${CODES[colour]}m${text}\x1b[0m`;
}

const MARKS: Record<StepState, [symbol: string, colour: Colour]> = {
  pending: ["·", "dim"],
  submitted: ["▸", "cyan"],
  working: ["▸", "cyan"],
  "input-required": ["?", "yellow"],
  completed: ["✓", "green"],
  failed: ["✗", "red"],
  canceled: ["⊘", "yellow"],
  skipped: ["–", "dim"],
};

const RUN_COLOURS: Record<RunStatus["state"], Colour> = {
  running: "cyan",
  completed: "green",
  failed: "red",
  "input-required": "yellow",
  canceled: "yellow",
  interrupted: "yellow",
};

export function headlineOf(run: RunStanding): [string, Colour] {
  return [runHeadline(run), run.replaced ? "dim" : RUN_COLOURS[run.state]];
}

/** A step's mark. One whose check has since failed is not shown as a success. */
export function stepMark(paint: Paint, { state, broken }: StepStatus): string {
  return mark(paint, broken ? "failed" : state);
}

export function mark(paint: Paint, state: StepState): string {
  const [symbol, colour] = MARKS[state];
  return paint(colour, symbol);
}

export function indent(text: string, spaces = 4): string {
  return text.replace(/^(?=.)/gm, " ".repeat(spaces));
}

export function spendText({
  costUsd,
  tokens,
}: {
  costUsd: number | null;
  tokens: number | null;
}): string {
  const cost = costUsd === null ? "cost unknown" : formatCost(costUsd);
  return tokens === null ? cost : `${cost}, ${grouped(Math.round(tokens))} tokens`;
}

/** Quotes the failed tests in a command's output or, if there are none, its last lines. */
export function lastLines(output: string): string {
  const lines = failureLines(output, 8);
  return lines.map((line) => `│ ${line.slice(0, 200)}`).join("\n");
}
