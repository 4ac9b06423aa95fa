// Chooses what to leave out of a change that is past its limits, so that the rest of the work is
// kept for the next attempt.
import type { IgnoredFile } from "../rules/facts.ts";
import { MAX_CHANGED_BYTES, MAX_NEW_FILES } from "../rules/ignored.ts";
import { count, grouped } from "../text/clip.ts";

/** With more heavy entries than this, their folder is left out as a whole. */
const MAX_NAMED_ENTRIES = 200;

export interface WeighedFile {
  path: string;
  weight: number;
}

/** The paths without which the new files are few enough. The root is "./". */
export function tooMany(files: string[]): IgnoredFile[] {
  const weighed = files.map((path) => ({ path, weight: 1 }));
  return excess(weighed, MAX_NEW_FILES, (total) => count(total, "new file"));
}

/** The paths without which the files, weighed in bytes, are small enough. */
export function tooLarge(files: WeighedFile[]): IgnoredFile[] {
  return excess(files, MAX_CHANGED_BYTES, (total) => `${grouped(Math.ceil(total / 2 ** 20))} MB`);
}

function excess(
  files: WeighedFile[],
  limit: number,
  describe: (total: number) => string,
): IgnoredFile[] {
  const leftOut: IgnoredFile[] = [];
  for (let rest = files; totalOf(rest) > limit; ) {
    const parts = heaviest("", rest);
    for (const [path, part] of parts)
      leftOut.push({ path: path || "./", rule: describe(totalOf(part)), cause: "size" });
    const dropped = new Set(parts.flatMap(([, part]) => part));
    rest = rest.filter((file) => !dropped.has(file));
  }
  return leftOut;
}

/** The entries that hold most of the weight of `folder`, as far down as they can be told apart. */
function heaviest(folder: string, files: WeighedFile[]): [path: string, files: WeighedFile[]][] {
  const entries = new Map<string, WeighedFile[]>();
  for (const file of files) {
    const entry = file.path.slice(0, file.path.indexOf("/", folder.length) + 1 || undefined);
    if (!entries.get(entry)?.push(file)) entries.set(entry, [file]);
  }
  const mean = totalOf(files) / entries.size;
  const heavy = [...entries].filter(([, part]) => totalOf(part) >= mean / 2);
  const [first] = heavy;
  if (heavy.length === 1 && first?.[0].endsWith("/") && first[0] !== folder)
    return heaviest(...first);
  return heavy.length > MAX_NAMED_ENTRIES ? [[folder, files]] : heavy;
}

function totalOf(files: WeighedFile[]): number {
  return files.reduce((sum, { weight }) => sum + weight, 0);
}
