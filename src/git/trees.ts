// Comparing and building trees, with no checkout.
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { Change, Entry } from "../rules/verification.ts";
import type { Repository } from "./repository.ts";

/** Every file that differs between two commits or trees. A rename is a deletion and an addition. */
export async function changesBetween(
  { diffs }: Pick<Repository, "diffs">,
  from: string,
  to: string,
): Promise<Change[]> {
  if (from === to) return [];
  const fields = (await diffs.between(from, to)).split("\0").slice(0, -1);
  const entry = (mode = "", id = "") => (Number(mode) === 0 ? null : { mode, id });
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [oldMode, newMode, oldId, newId] = field.slice(1).split(" ");
    return {
      path: fields[index + 1] ?? "",
      before: entry(oldMode, oldId),
      after: entry(newMode, newId),
    };
  });
}

/** The tree of `base`, with each of `files` set, or removed where its entry is null. */
export async function treeWith(
  { git }: Repository,
  base: string,
  files: Map<string, Entry | null>,
): Promise<string> {
  const folder = await mkdtemp(path.join(os.tmpdir(), "proctor-index-"));
  const env = { GIT_INDEX_FILE: path.join(folder, "index") };
  const absent = `0 ${"0".repeat(base.length)}`;
  const input = [...files]
    .map(([file, entry]) => `${entry ? `${entry.mode} ${entry.id}` : absent}\t${file}\0`)
    .join("");
  try {
    await git.run(["read-tree", base], { env });
    await git.run(["update-index", "-z", "--index-info"], { env, input });
    // Without the flag, git would fetch every file that a partial clone lacks.
    return await git.text(["write-tree", "--missing-ok"], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Stores `text` as another version of a changed file, and returns its entry for `treeWith`. */
export async function entryOf({ git }: Repository, change: Change, text: string): Promise<Entry> {
  const id = await git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input: text });
  return { mode: (change.after ?? change.before)?.mode ?? "100644", id };
}

/** The argument for `treeWith` that undoes `changes`: each changed file as it was before. */
export function undoing(changes: Change[]): Map<string, Entry | null> {
  return new Map(changes.map((change) => [change.path, change.before]));
}

/** The patch between two commits, for all files or only `paths`. */
export function patchBetween(
  { git }: Repository,
  from: string,
  to: string,
  paths: string[] = [],
): Promise<string> {
  const args = [
    "-c",
    "core.bigFileThreshold=2m",
    "--literal-pathspecs",
    "diff-tree",
    "-p",
    "-M",
    "--no-ext-diff",
  ];
  return git.text([...args, from, to, "--", ...paths]);
}

/** The entries of those `paths` that exist in `commit`. */
export async function entriesAt(
  { git }: Repository,
  commit: string,
  paths: string[],
): Promise<Map<string, Entry>> {
  const wanted = new Set(paths);
  const rows =
    wanted.size > 0 ? await git.list(["ls-tree", "-r", "-z", "--full-tree", commit]) : [];
  return new Map(
    rows.flatMap((row) => {
      const tab = row.indexOf("\t");
      const [mode = "", , id = ""] = row.slice(0, tab).split(" ");
      return wanted.has(row.slice(tab + 1)) ? [[row.slice(tab + 1), { mode, id }] as const] : [];
    }),
  );
}
