import { printable } from "../text/printable.ts";
import type { Paint } from "./style.ts";

/** A patch, or a summary of one, as coloured text that is safe to print to a terminal. */
export function patchText(patch: string, paint: Paint): string {
  let isInHeader = false;
  const lines = patch.split(/\r?\n/).map((raw) => {
    // Show where these were. Dropping an escape sequence would hide a part of the change.
    const line = printable(raw.replace(/(?!\t)\p{Cc}/gu, "�"));
    if (line.startsWith("diff --git ")) isInHeader = true;
    if (line.startsWith("@@ ")) {
      isInHeader = false;
      return paint("cyan", line);
    }
    if (isInHeader && line) return paint("bold", line);
    if (line.startsWith("+")) return paint("green", line);
    return line.startsWith("-") ? paint("red", line) : line;
  });
  return lines.join("\n");
}
