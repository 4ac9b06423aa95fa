import type { Objects } from "../git/objects.ts";
import type { Change } from "../rules/verification.ts";

/** `=======` alone is left out, since it also underlines headings. */
const MARKER = /^(<{7}|\|{7}|>{7}) [^ ]/;
const SUBMODULE = "160000";

/** The files that gain a conflict marker, as when an agent's own merge or stash went wrong. */
export async function withNewMarkers(objects: Objects, changes: Change[]): Promise<string[]> {
  const markersIn = async (entry: Change["after"]) =>
    entry && entry.mode !== SUBMODULE ? objects.countLines(entry.id, MARKER) : 0;
  const moved = new Set(changes.map(({ before }) => before?.id));
  const files: string[] = [];
  for (const { path, before, after } of changes) {
    const now = moved.has(after?.id) ? 0 : await markersIn(after);
    if (now > 0 && now > (await markersIn(before))) files.push(path);
  }
  return files;
}
