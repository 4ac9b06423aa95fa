// The changed files of a step, parsed, and the edits that the experiments make to them.
import type { Repository } from "../../git/repository.ts";
import type { Change } from "../../rules/verification.ts";
import type { Outline, Span } from "../../syntax/outline.ts";
import { type FileChange, type FileText, readChanges } from "../source-changes.ts";

export interface Version {
  text: string;
  /** Null if the file is in a language that proctor does not parse. */
  outline: Outline | null;
}

export interface ParsedChange extends Pick<FileChange, "path" | "role" | "addedLines"> {
  change: Change;
  before: Version | null;
  after: Version | null;
}

export async function parseChanges(
  repository: Repository,
  changes: Change[],
): Promise<ParsedChange[]> {
  const parse = async (file: FileText | null) =>
    file && { text: file.text, outline: await file.outline() };
  const parsed: ParsedChange[] = [];
  for (const change of changes) {
    for (const { path, role, addedLines, ...file } of await readChanges(repository, [change])) {
      const [before, after] = [await parse(file.before), await parse(file.after)];
      // JavaScript tests are found by their content too, since runners accept any file name.
      const { language, tests = [], assertions = [] } = after?.outline ?? {};
      const isTest = language === "javascript" && tests.length > 0 && assertions.length > 0;
      const byContent = role === "source" && isTest ? "test" : role;
      parsed.push({ path, role: byContent, addedLines, change, before, after });
    }
  }
  return parsed;
}

export function hasLineIn(lines: ReadonlySet<number>, { line, endLine }: Span): boolean {
  for (let at = line; at <= endLine; at++) if (lines.has(at)) return true;
  return false;
}

export const wordsIn = (code: string) => new Set(code.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu));
