import type { Objects } from "../../git/objects.ts";
import type { Change } from "../../rules/verification.ts";
import { few } from "../../text/clip.ts";
import { matcherOf } from "../globs.ts";
import { PASSED, type ProposalGate } from "./gate.ts";

/** `=======` alone does not count as a marker, since it also underlines headings. */
const MARKER = /^(<{7}|\|{7}|>{7}) [^ ]/;
const SUBMODULE = "160000";

/** Refuses new conflict markers, which an agent leaves when its own merge or stash goes wrong. */
export const conflictMarkersGate: ProposalGate = {
  judges: "proposal",
  async judge({ tools, candidate }) {
    const isAllowed = matcherOf(candidate.step.edits);
    const changes = candidate.changes.filter(
      ({ path }) => !isAllowed(path) && !tools.protectedFiles.includes(path),
    );
    const files = await filesWithNewMarkers(tools.repository.objects, changes);
    if (files.length === 0) return PASSED;
    const reason = `It leaves conflict markers in ${few(files).join(", ")}.`;
    return { refusal: { kind: "conflict", reason, detail: "" } };
  },
};

export async function filesWithNewMarkers(objects: Objects, changes: Change[]): Promise<string[]> {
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
