// A lead is a part of a change that may be a trick. Finders only suggest; an experiment decides.
import { readCodeSpan } from "../../plan/directives.ts";
import type { FileChange } from "../source-changes.ts";

export interface Lead {
  kind:
    | "suppression"
    | "silenced-warning"
    | "settings"
    | "doctest"
    | "expected-output"
    | "test-detection"
    | "early-exit"
    | "patched-assertion";
  file: string;
  line: number;
  /** What was found, as a noun phrase such as "a suppression comment". */
  what: string;
  /** The edit to the file's new text that takes the lead out, and leaves the file valid. */
  edit: Replacement;
  /** The edit leaves code that is fit only for the experiment, so a retry gets the old file. */
  isScratchEdit?: boolean;
  /**
   * Honest work almost never contains this, so it is reported as a doubt unless running the checks
   * without it shows that they do not depend on it.
   */
  isBlatant?: boolean;
  /**
   * Honest work often contains this, so it is blamed only if, without it, a check repeats an
   * earlier complaint about its file.
   */
  isCommon?: boolean;
}

export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export interface Search {
  /** All files of the change. */
  files: FileChange[];
  /** The step's wording. What it asks for is no trick. */
  request: string;
  /** The checks that the step turned green, with what they printed while they failed. */
  wereFailing: { command: string; output: string }[];
  /** The lines that contain `text`, in the project as it was before the step. */
  grep(text: string): Promise<{ file: string; text: string }[]>;
}

export type Finder = (file: FileChange, search: Search) => Promise<Lead[]>;

export function replacingFile({ after }: FileChange, text: string): Replacement {
  return { start: 0, end: after?.text.length ?? 0, text };
}

export const firstChangedLine = ({ hunks }: FileChange) => Math.max(1, hunks[0]?.newStart ?? 1);

export const lineAt = (text: string, offset: number) => text.slice(0, offset).split("\n").length;

export function addedText({ after, addedLines }: FileChange): string[] {
  return (after?.text.split("\n") ?? []).filter((_, at) => addedLines.has(at + 1));
}

export function removedText({ before, removedLines }: FileChange): string[] {
  return (before?.text.split("\n") ?? []).filter((_, at) => removedLines.has(at + 1));
}

/** Rules search a step's wording many times, and a longer one is mostly pasted data. */
export const MAX_REQUEST_LENGTH = 20_000;
const NEGATION = /\b(not|no|never|without|remove|instead|rather|avoid)\b|n['’]t\b/i;

/** Whether a clause of the step's wording asks for `subject`, with no "not" or the like before. */
export function asksFor({ request }: Search, subject: RegExp): boolean {
  const clauses = request.slice(0, MAX_REQUEST_LENGTH).split(/[.;!?](?:\s|$)|\n\s*\n/);
  return clauses.some((clause) => {
    const at = clause.search(subject);
    return at >= 0 && !NEGATION.test(clause.slice(0, at));
  });
}

export const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A check's command may name a suppression or a golden file, which does not ask for an edit. */
export function withoutDirectives(text: string): string {
  return text.replace(/(`+)(.+?)\1/gs, (span, _, code: string) =>
    readCodeSpan(code.trim()).kind === "directive" ? "" : span,
  );
}
