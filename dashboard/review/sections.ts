// Arranges a run's change by step or by file, for both the outline and the diffs.
import type { FileChange, LandedChange, RunChange } from "../../src/queries/change.ts";

export type Arrangement = "step" | "file";

export interface Section {
  id: string;
  /** Null for the whole branch. */
  landing: LandedChange | null;
  commit: string;
  files: { id: string; file: FileChange; by?: LandedChange[] }[];
}

/** Only the first `limit` files are included, since each is many elements of the page. */
export function sectionsOf(change: RunChange, arrangement: Arrangement, limit: number): Section[] {
  let room = limit;
  const section = (id: string, landing: LandedChange | null, commit: string, all: FileChange[]) => {
    const files = all.slice(0, room).map((file) => ({ id: `${id} ${file.path}`, file }));
    room -= files.length;
    return { id, landing, commit, files };
  };
  if (arrangement === "step")
    return change.landings.flatMap((landing) =>
      room > 0
        ? section(`${landing.attempt} ${landing.step}`, landing, landing.commit, landing.files)
        : [],
    );
  const whole = section("branch", null, change.tip, change.files);
  const authors = authorsOf(change.landings);
  const files = whole.files.map((one) => ({ ...one, by: authors.get(one.file.path) }));
  return [{ ...whole, files }];
}

export function filesIn({ files, landings }: RunChange, arrangement: Arrangement): number {
  return arrangement === "file" ? files.length : landings.flatMap((one) => one.files).length;
}

/** By path, the steps that changed a file. Each is given by its latest landing, which has its proof. */
function authorsOf(landings: LandedChange[]): Map<string, LandedChange[]> {
  const latest = new Map(landings.map((landing) => [landing.step, landing]));
  const authors = new Map<string, LandedChange[]>();
  for (const landing of landings) {
    const own = latest.get(landing.step) ?? landing;
    for (const { path, from = path } of landing.files)
      authors.set(path, [...new Set([...(authors.get(from) ?? []), own])]);
  }
  return authors;
}
