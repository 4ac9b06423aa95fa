// The words for how much a step or a run changed.
import type { ChangedFile, Footprint } from "../git/footprint.ts";
import { count, grouped } from "../text/clip.ts";

const STATUSES: ChangedFile["status"][] = ["added", "changed", "renamed", "deleted"];

/** The paths of a footprint under each status that it has. */
export function pathsByStatus(footprint: Footprint | null) {
  return STATUSES.flatMap((status) => {
    const paths = (footprint ?? [])
      .filter((file) => file.status === status)
      .map(({ path, from }) => (status === "renamed" ? `${from} → ${path}` : path));
    return paths.length > 0 ? { status, paths } : [];
  });
}

/** As in "3 files (2 changed, 1 deleted), +12 -40 lines". */
export function footprintText(footprint: Footprint | null): string {
  if (!footprint) return "not measured";
  if (footprint.length === 0) return "no files";
  const kinds = pathsByStatus(footprint).map(
    ({ status, paths }) => `${grouped(paths.length)} ${status}`,
  );
  const sum = (key: "linesAdded" | "linesDeleted") =>
    grouped(footprint.reduce((total, file) => total + file[key], 0));
  return (
    `${count(footprint.length, "file")} (${kinds.join(", ")}), ` +
    `+${sum("linesAdded")} -${sum("linesDeleted")} lines`
  );
}
