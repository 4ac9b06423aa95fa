// Helpers shared by the Markdown reports of a run and of an audit.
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
/** The bytes reserved for a list's headings and tags, and for its note of how much was left out. */
export const FRAME_BYTES = 400;

export const bytes = (text: string) => Buffer.byteLength(text);
export const paragraphs = (...parts: (string | false | null)[]) =>
  parts.filter(Boolean).join("\n\n");

/**
 * Joins as many whole items as fit in `maxBytes`, and says how many were left out. No item is cut,
 * since that could leave a code block or table open.
 */
export function fitWithin(maxBytes: number, items: string[], separator: string): string {
  let room = maxBytes - FRAME_BYTES;
  const over = items.findIndex((item) => {
    room -= bytes(item + separator);
    return room < 0;
  });
  if (over < 0) return items.join(separator);
  return (
    `${items.slice(0, over).join(separator)}\n\n_${grouped(items.length - over)} more did ` +
    "not fit here._"
  );
}
