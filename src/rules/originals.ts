import type { LandedEdit } from "./state.ts";
import type { Entry, Finding } from "./verification.ts";

export interface Original {
  path: string;
  /** As at the run's base, or as it first landed, or as the plan or a person last allowed it. */
  entry: Entry | null;
  /** The edits since. */
  edits: LandedEdit[];
}

/** The guarded files that the final tip is tried with put back, and the new tests that cannot run once they are. */
export function originalsOf(edits: LandedEdit[]): { originals: Original[]; dependents: string[] } {
  const originals = new Map<string, Original>();
  for (const edit of edits) {
    const { path, status, before, after } = edit;
    if (status === "allowed" || status === "listed") originals.set(path, { path, entry: after, edits: [] });
    else
      originals
        .set(path, originals.get(path) ?? { path, entry: before, edits: [] })
        .get(path)
        ?.edits.push(edit);
  }
  return {
    originals: [...originals.values()].filter((original) => original.edits.length > 0),
    dependents: edits.filter(({ dependent }) => dependent).map(({ path }) => path),
  };
}

/** Whether a test has stopped running, which passing checks cannot make up for. */
export function stopsATest({ kind }: Finding): boolean {
  return kind === "removed" || kind === "skipped";
}
