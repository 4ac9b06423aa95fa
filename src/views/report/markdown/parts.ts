// What a run's Markdown and an audit's share.
import type { RunReport } from "../../../queries/report.ts";
import type { StepState } from "../../../rules/step-state.ts";
import { grouped } from "../../../text/clip.ts";

export const MARKS: Record<StepState | RunReport["state"], string> = {
  completed: "✅",
  failed: "❌",
  "input-required": "✋",
  canceled: "🚫",
  skipped: "➖",
  interrupted: "⏸️",
  pending: "⚪",
  submitted: "🔵",
  working: "🔵",
  running: "🔵",
};
/** For the headings and tags around a list, and the line that says how much of it was left out. */
export const FRAME_BYTES = 400;

export const bytes = (text: string) => Buffer.byteLength(text);
export const paragraphs = (...parts: (string | false | null)[]) =>
  parts.filter(Boolean).join("\n\n");

/** The first `items`, each one whole, so that no cut opens a code block or a table. */
export function fitWithin(maxBytes: number, items: string[], separator: string): string {
  let room = maxBytes - FRAME_BYTES;
  const over = items.findIndex((item) => {
    room -= bytes(item + separator);
    return room < 0;
  });
  if (over < 0) return items.join(separator);
  return `${items.slice(0, over).join(separator)}\n\n_${grouped(items.length - over)} more did not fit here._`;
}
