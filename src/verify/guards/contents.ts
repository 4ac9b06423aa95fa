import path from "node:path/posix";
import type { Objects } from "../../git/objects.ts";
import type { Change, Entry } from "../../rules/verification.ts";
import { Reachability } from "./reachability.ts";

const MAX_READ_BYTES = 2 * 2 ** 20;
const RUST_TEST = /#\[(cfg\(((all|any)\()?|[a-z_]+::)?test[^a-z_]/;

export const isRegular = ({ mode }: Entry) => mode.startsWith("100");

/** A link, a submodule or a file past the limit is stood in for by its id, which changes when it does. */
export async function textOf(objects: Objects, entry: Entry | null): Promise<string | null> {
  if (!entry) return null;
  const size = isRegular(entry) ? (await objects.info(entry.id))?.size : undefined;
  const text = size !== undefined && size <= MAX_READ_BYTES ? await objects.text(entry.id) : null;
  return text?.replace(/^\uFEFF/, "") ?? entry.id;
}

/** What `commands` reach in `commit` with `files` laid over it, as far as it concerns those files. */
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

/** For a file with other jobs: whether it is too large to tell its guarded parts from the rest. All of it is then guarded. */
export async function isTooLargeToSplit(
  objects: Objects,
  { path: file, before, after }: Change,
): Promise<boolean> {
  const sizes = await Promise.all([before, after].map((entry) => entry && objects.info(entry.id)));
  if (!sizes.some((found) => found && found.size > MAX_READ_BYTES)) return false;
  return (
    !file.endsWith(".rs") ||
    (before !== null && (await objects.countLines(before.id, RUST_TEST)) > 0)
  );
}
