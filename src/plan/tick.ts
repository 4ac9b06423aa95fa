import { UserError } from "../errors.ts";
import type { DialectName } from "./dialects/names.ts";
import type { Plan } from "./plan.ts";
import { parsePlan, parseWithDraft } from "./read.ts";
import { SourceText } from "./source.ts";

interface TickedText {
  text: string;
  /** The steps that were open and are now marked done. */
  ticked: string[];
  /**
   * Steps left unticked, because the file has no place for a tick or would change meaning with it.
   */
  unmarkable: string[];
}

/**
 * Marks the steps `ids` done in the plan's own dialect, and changes no other character. `file` is
 * the plan's name in errors.
 */
export function tick(text: string, file: string, ids: string[], dialect?: DialectName): TickedText {
  const { plan, draft } = parseWithDraft(text, { shownAs: file, dialect });
  const byteOrderMark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const source = new SourceText(text.slice(byteOrderMark.length));
  const wanted = new Set(ids);
  const open = plan.steps.flatMap(({ id, done }, index) =>
    wanted.has(id) && !done ? { id, edits: draft.steps[index]?.tick(source) ?? [] } : [],
  );

  // If the dialect was detectable before the edit, it must still be detected afterwards.
  const isRecognised = dialect && readIfValid(text)?.dialect === dialect;
  const markable = open.filter(({ edits }) => edits.length > 0);
  // Adding a checkbox can turn a plan into another dialect, but ticking an existing one cannot. So
  // fall back to only the latter.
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
