import { UserError } from "../errors.ts";
import type { DialectName } from "./dialects/names.ts";
import type { Plan } from "./plan.ts";
import { parsePlan, parseWithDraft } from "./read.ts";
import { Source } from "./source.ts";

interface Ticked {
  text: string;
  /** The steps that were open and are now marked done. */
  ticked: string[];
  /** The steps that are still open: the file has no place for their mark, or would read differently with it. */
  unmarkable: string[];
}

/** Marks the steps `ids` done in the plan's own dialect, and changes no other character. `file` names it in errors. */
export function tick(text: string, file: string, ids: string[], dialect?: DialectName): Ticked {
  const { plan, draft } = parseWithDraft(text, { shownAs: file, dialect });
  const byteOrderMark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const source = new Source(text.slice(byteOrderMark.length));
  const wanted = new Set(ids);
  const open = plan.steps.flatMap(({ id, done }, index) =>
    wanted.has(id) && !done ? { id, edits: draft.steps[index]?.tick(source) ?? [] } : [],
  );

  // A plan that needed no `--dialect` must not come to need one.
  const isRecognised = dialect && readIfValid(text)?.dialect === dialect;
  const markable = open.filter(({ edits }) => edits.length > 0);
  // A new box can turn a plan into another dialect. Filling one in cannot.
  const inPlace = markable.filter(({ edits }) => edits.every(({ start, end }) => end > start));
  for (const marks of [markable, inPlace].filter(({ length }) => length > 0)) {
    const edited = byteOrderMark + source.edited(marks.flatMap(({ edits }) => edits));
    const ticked = new Set(marks.map(({ id }) => id));
    const after = readIfValid(edited, isRecognised ? undefined : dialect);
    if (!after || meaningOf(after) !== meaningOf(plan, ticked)) continue;
    return {
      text: edited,
      ticked: [...ticked],
      unmarkable: open.map(({ id }) => id).filter((id) => !ticked.has(id)),
    };
  }
  return { text, ticked: [], unmarkable: open.map(({ id }) => id) };
}

function meaningOf({ dialect, steps }: Plan, alsoDone = new Set<string>()): string {
  return JSON.stringify([
    dialect,
    steps.map(({ id, fingerprint, done }) => [id, fingerprint, done || alsoDone.has(id)]),
  ]);
}

function readIfValid(text: string, dialect?: DialectName): Plan | null {
  try {
    return parsePlan(text, { dialect });
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
