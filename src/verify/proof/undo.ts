// Undoes a step's change to its source, and keeps its tests.
import type { Repository } from "../../git/repository.ts";
import { entryOf } from "../../git/trees.ts";
import { contains, textAt } from "../../syntax/nodes.ts";
import type { Span } from "../../syntax/outline.ts";
import { applyEdits, type TextEdit } from "../../text/edits.ts";
import type { FileOverrides } from "../old-tests.ts";
import { docCommentsIn, hasExample, sameFunctionIn } from "./doctests.ts";
import type { ParsedChange, Version } from "./files.ts";

/** Package manifests. They are not undone, or the tests could fail merely for want of a package. */
const MANIFEST =
  /(^|\/)(package\.json|[\w-]+[.-]lock(\.json|\.yaml|b)?|go\.(mod|sum)|Cargo\.toml|pyproject\.toml|[\w-]*requirements[\w-]*\.txt|pom\.xml|build\.gradle(\.kts)?|Gemfile)$/;

export function isUndone({ path, role }: ParsedChange): boolean {
  return (role === "source" || role === "other") && !MANIFEST.test(path);
}

export async function undone(
  repository: Repository,
  files: ParsedChange[],
): Promise<FileOverrides> {
  const overrides: FileOverrides = new Map();
  for (const { path, change, before, after } of files.filter(isUndone)) {
    const text = before?.outline && after?.outline ? withTestsOf(after, before) : before?.text;
    const keepsTests = text !== undefined && text !== before?.text;
    overrides.set(path, keepsTests ? await entryOf(repository, change, text) : change.before);
  }
  return overrides;
}

/** The old text of a source file, with the inline tests and doctests of its new text. */
function withTestsOf(after: Version, before: Version): string {
  const [old, current] = [inlineTestsOf(before), inlineTestsOf(after)];
  const appended = current.map((span) => `\n${textAt(after.text, span)}\n`).join("");
  const removals = old.map((span) => ({ ...span, text: "" }));
  return applyEdits(before.text, [...removals, ...doctestEdits(after, before)]) + appended;
}

/**
 * The tests written inside a source file. Only top-level ones count, as those can be moved to the
 * end of the file.
 */
function inlineTestsOf({ text, outline }: Version): Span[] {
  const spans = outline?.testOnly ?? [];
  return spans.filter(
    (span) =>
      (text[span.start - 1] ?? "\n") === "\n" &&
      !spans.some((outer) => outer !== span && contains(outer, span)),
  );
}

function doctestEdits(after: Version, before: Version): TextEdit[] {
  const oldDocs = docCommentsIn(before);
  return docCommentsIn(after)
    .filter(hasExample)
    .flatMap(({ subject, name, text }): TextEdit[] => {
      const target = subject && sameFunctionIn(before, subject);
      const old = oldDocs.find((doc) => doc.name === name && doc.subject === target);
      if (old) return [{ ...old, text }];
      if (!target) return [];
      if (before.outline?.language === "rust") return [{ start: target.start, text }];
      const { start } = target.body;
      const indent = before.text.slice(before.text.lastIndexOf("\n", start) + 1, start);
      return [{ start, text: text + (indent.trim() ? "; " : `\n${indent}`) }];
    });
}
