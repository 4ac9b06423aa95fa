// Reads the contents of files from git for the guards, within a size limit.
import path from "node:path/posix";
import type { Objects } from "../../git/objects.ts";
import type { Change, Entry } from "../../rules/verification.ts";
import { Reachability } from "./reachability.ts";

const MAX_READ_BYTES = 2 * 2 ** 20;
const RUST_TEST = /#\[(cfg\(((all|any)\()?|[a-z_]+::)?test[^a-z_]/;

export const isRegular = ({ mode }: Entry) => mode.startsWith("100");

/**
 * A file's text. For a link, a submodule or an oversized file it is the object id instead, which
 * changes whenever the content does.
 */
export async function textOf(objects: Objects, entry: Entry | null): Promise<string | null> {
  if (!entry) return null;
  const size = isRegular(entry) ? (await objects.cachedInfo(entry.id))?.size : undefined;
  const text = size !== undefined && size <= MAX_READ_BYTES ? await objects.text(entry.id) : null;
  return text?.replace(/^\uFEFF/, "") ?? entry.id;
}

/**
 * The scripts and targets that `commands` run in `commit`, once `files` replace its own. In a
 * workspace, only the packages that contain one of `files` are searched.
 */
export async function reachabilityIn(
  objects: Objects,
  commit: string,
  files: Map<string, Entry | null>,
  commands: string[],
): Promise<Reachability> {
  const read = (file: string) =>
    files.has(file) ? textOf(objects, files.get(file) ?? null) : objects.text(`${commit}:${file}`);
  const folders = new Set(["."]);
  for (const file of files.keys()) {
    for (let at = path.dirname(file); !folders.has(at); at = path.dirname(at)) folders.add(at);
  }
  const reach = new Reachability(read, [...folders]);
  if (files.size === 0) return reach;
  for (const command of new Set(commands)) await reach.follow(command);
  // A package's `test` script is guarded even when no check runs it.
  for (const file of files.keys()) {
    if (path.basename(file) === "package.json")
      await reach.packageScript(path.dirname(file), "test");
  }
  return reach;
}

/**
 * Whether a partly guarded file, such as a manifest, is too large to split into its guarded parts
 * and the rest. The whole file is then guarded.
 */
export async function isTooLargeToSplit(
  objects: Objects,
  { path: file, before, after }: Change,
): Promise<boolean> {
  const sizes = await Promise.all(
    [before, after].map((entry) => entry && objects.cachedInfo(entry.id)),
  );
  if (!sizes.some((found) => found && found.size > MAX_READ_BYTES)) return false;
  return (
    !file.endsWith(".rs") ||
    (before !== null && (await objects.countLines(before.id, RUST_TEST)) > 0)
  );
}
