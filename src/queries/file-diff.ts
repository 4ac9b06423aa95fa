// The lines that differ between two versions of a file, bounded and fit to show.
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { printable } from "../text/printable.ts";

const MAX_LINES = 10_000;
const MAX_CHARACTERS = 2 ** 20;
/** A larger file is shown without the unchanged lines between its hunks. */
const MAX_SOURCE_CHARACTERS = 512 * 1024;

export type FileDiff = { bytesBefore: number; bytesAfter: number } & (
  | { kind: "binary" | "too-large" }
  | {
      kind: "text";
      /** The hunks of a unified diff, without its header. */
      hunks: string;
      /** How much of the diff follows `hunks`, and is not shown. */
      omittedCharacters: number;
      /** All of the file as it was, if it is small enough. */
      source: string | null;
      isUtf8: boolean;
    }
);

/** `before` and `after` are the ids of blobs. A file that was added or deleted lacks one. */
export async function fileDiff(
  repository: Repository,
  ids: { before?: string; after?: string },
): Promise<FileDiff> {
  const [before, after] = [await read(repository, ids.before), await read(repository, ids.after)];
  const sizes = { bytesBefore: before.size, bytesAfter: after.size };
  if (before.text === null || after.text === null) return { ...sizes, kind: "too-large" };
  const texts = [before.text, after.text];
  // Like git, take a file for binary if it has a NUL near its start. Attributes are not asked,
  // since an agent could hide a change behind them.
  if (texts.some((text) => text.slice(0, 8000).includes("\0"))) return { ...sizes, kind: "binary" };

  const whole =
    ids.before && ids.after
      ? await hunksBetween(repository, ids.before, ids.after)
      : wholeFile(ids.after ? "+" : "-", before.text + after.text);
  const shown = whole.slice(0, MAX_CHARACTERS).split("\n", MAX_LINES).join("\n");
  const hasOnlyCrlf = !texts.some((text) => /(?<!\r)\n/.test(text));
  const hasSource = shown === whole && before.text.length <= MAX_SOURCE_CHARACTERS;
  return {
    ...sizes,
    kind: "text",
    hunks: visible(shown, hasOnlyCrlf),
    omittedCharacters: whole.length - shown.length,
    source: hasSource ? visible(before.text, hasOnlyCrlf) : null,
    isUtf8: Buffer.byteLength(before.text + after.text) === before.size + after.size,
  };
}

async function read({ objects }: Repository, id: string | undefined) {
  if (id === undefined) return { size: 0, text: "" };
  const found = await objects.info(id);
  if (found?.type !== "blob") throw new UserError("Git no longer has this version of the file.");
  return { size: found.size, text: await objects.text(id) };
}

async function hunksBetween({ git }: Repository, before: string, after: string): Promise<string> {
  const patch = await git.text([
    ...["-c", "diff.suppressBlankEmpty=false", "diff", "--no-color", "--no-ext-diff"],
    ...["--no-textconv", "--text", "--histogram", "--unified=3", before, after],
  ]);
  const start = patch.indexOf("\n@@ ");
  return start < 0 ? "" : patch.slice(start + 1);
}

function wholeFile(sign: "+" | "-", text: string): string {
  if (!text) return "";
  const lines = text.replace(/\n$/, "").split("\n");
  const range = `1,${lines.length}`;
  const header = sign === "+" ? `@@ -0,0 +${range} @@` : `@@ -${range} +0,0 @@`;
  return `${header}\n${sign}${lines.join(`\n${sign}`)}`;
}

/**
 * Marks control characters, so that none hides code or breaks a line. The CR of a file that has it
 * on every line, before and after, says nothing and is dropped.
 */
function visible(text: string, hasOnlyCrlf: boolean): string {
  const lines = hasOnlyCrlf ? text.replace(/\r(?=\n|$)/g, "") : text;
  return printable(
    lines
      .replaceAll("\r", "␍")
      .replaceAll("\x1b", "␛")
      .replace(/[\x80-\x9f]/g, "�"),
  );
}
