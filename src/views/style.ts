// Colours, symbols and phrases that the terminal views share.
import type { RunStatus } from "../rules/status.ts";
import type { StepState } from "../rules/step-state.ts";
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

const HEADLINES: Record<RunStatus["state"], [string, Colour]> = {
  running: ["Running", "cyan"],
  completed: ["Completed", "green"],
  failed: ["Failed", "red"],
  "input-required": ["Waiting for you", "yellow"],
  canceled: ["Canceled", "yellow"],
  interrupted: ["Interrupted", "yellow"],
};

export function headlineOf(
  run: Pick<RunStatus, "state" | "resumable" | "replaced" | "merged">,
): [string, Colour] {
  if (run.merged && run.state === "completed")
    return ["Completed and merged", run.replaced ? "dim" : "green"];
  if (run.resumable) return ["Ready to resume", "yellow"];
  return run.replaced ? [`${HEADLINES[run.state][0]}, then replaced`, "dim"] : HEADLINES[run.state];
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
