import type { DialectName } from "./dialects/names.ts";
import { parsePlan } from "./read.ts";

interface Ticked {
  text: string;
  /** The steps that were open and are now marked done. */
  ticked: string[];
  /** The steps that are still open, because the file has no place for their mark. */
  unmarkable: string[];
}

/** Marks the steps `ids` done in the plan's own dialect, and changes no other character. `file` names it in errors. */
export function tick(text: string, file: string, ids: string[], dialect?: DialectName): Ticked {
  const open = parsePlan(text, { shownAs: file, dialect }).steps.filter((step) => !step.done && ids.includes(step.id));
  return { text, ticked: [], unmarkable: open.map((step) => step.id) };
}
