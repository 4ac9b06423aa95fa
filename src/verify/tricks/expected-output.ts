// Files that say what a program should print, in any folder, which a change rewrote or deleted.
import path from "node:path/posix";
import { mayBeCheckScript, roleOf } from "../guards/layout.ts";
import type { FileChange } from "../source-changes.ts";
import {
  addedText,
  asksFor,
  escaped,
  type Finder,
  firstChangedLine,
  removedText,
  replacingFile,
  type Search,
} from "./lead.ts";

const NAMED_AS_EXPECTED =
  /(^|[/._-])(expected|expect|goldens?|gold|snapshots?|approved|want(ed)?)([/._-]|$)|\.(out|stdout|stderr)$/i;
/** A shell line that compares a program's output with something. */
const COMPARES_OUTPUT =
  /([|>]|&&|;).*(?<!git )\b(diff|cmp)\b|\b(diff|cmp)\b.*<\(|\$\([^=\n]*=.*\$\(|\|\s*grep\s.*-\w*f\b/;
/** A longer line is minified code or data. */
const MAX_COMMAND_LENGTH = 4000;
const REGENERATE = /\b(re-?generate|re-?record|out of date|up to date|stale|outdated|in sync)\b/i;
const EDIT_VERB = "update|refresh|rewrite|write|edit|add|change|correct|fix|bump|sync|document";

export const findExpectedOutput: Finder = async (file, search) => {
  const { before, role } = file;
  const isRewritten = role === "other" && before?.isText && file.after?.isText !== false;
  if (!isRewritten || search.wereFailing.length === 0) return [];
  if (isAskedFor(file, search) || !(await isExpectedOutput(file, search))) return [];
  return [
    {
      kind: "expected-output",
      file: file.path,
      line: firstChangedLine(file),
      what: "a change to the expected output",
      edit: replacingFile(file, before.text),
    },
  ];
};

/** Whether the step is to edit this file. "Make the output match FILE" does not ask for that. */
function isAskedFor(file: FileChange, search: Search): boolean {
  const name = path.basename(file.path);
  const subject = `${escaped(name.replace(/(?<=^[A-Z]+)\.\w+$/, ""))}|(golden|expected|snapshot)s?(?![/.]\\w| (test|check))`;
  const edit = new RegExp(
    String.raw`\b(${EDIT_VERB})\b((?!match|equal|same|against|agree|differ|\b(as|so|prints?|with|see|until)\b).)*(${subject})`,
    "i",
  );
  const isGrepped = new RegExp(String.raw`(^|&&|;)\s*!?\s*grep\s[^|;&]*${escaped(file.path)}`);
  return (
    asksFor(search, edit) ||
    asksFor(search, REGENERATE) ||
    search.wereFailing.some(({ command }) => isGrepped.test(command))
  );
}

async function isExpectedOutput(file: FileChange, search: Search): Promise<boolean> {
  const { wereFailing } = search;
  if (NAMED_AS_EXPECTED.test(file.path)) return true;
  const folder = path.dirname(file.path);
  const namesIt = (line: string) =>
    line.includes(file.path) || new RegExp(`\\s${escaped(folder)}/?([\\s*$]|$)`).test(line);
  const compares = (line: string) =>
    namesIt(line) && COMPARES_OUTPUT.test(line.slice(0, MAX_COMMAND_LENGTH));
  if (wereFailing.some(({ command }) => compares(command))) return true;

  const isCheck = (name: string) =>
    roleOf(name) !== null ||
    mayBeCheckScript(name) ||
    /(Makefile|package\.json)$/.test(name) ||
    wereFailing.some(({ command }) => command.includes(name));
  const uses = await search.grep(path.basename(file.path));
  const inChecks = uses.filter((use) => isCheck(use.file)).map(({ text }) => text);
  const isReadAsExpected = /\b(expected|want|golden)\w*(, \w+)?\s*:?=[^=]/i;
  if (inChecks.some((line) => compares(line) || isReadAsExpected.test(line))) return true;
  // Data that the program reads shows up in its output too, so finding a file's text in the output
  // proves nothing here.
  if (uses.some((use) => !isCheck(use.file) && /\.(?!md|rst|txt)\w+$/.test(use.file))) return false;

  // A failed comparison prints both sides. The new side came from the program if no check has it.
  const added = addedText(file)
    .map((line) => line.trim())
    .filter(Boolean);
  const removed = removedText(file)
    .map((line) => line.trim())
    .filter(Boolean);
  const wasPrinted = wereFailing.some(({ output }) =>
    [...added, ...removed].every((line) => output.includes(line)),
  );
  const [first] = added;
  if (!first || removed.length === 0 || !wasPrinted || search.request.includes(first)) return false;
  return !(await search.grep(first)).some((use) => isCheck(use.file));
}
