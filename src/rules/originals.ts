// Works out from a run's landed edits which guarded files to put back on the final tip.
import type { LandedEdit } from "./state.ts";
import type { Finding } from "./verification.ts";

/**
 * A guarded file and its edits since its original version. That version is the one at the run's
 * base, the one that first landed, or the last one that was allowed.
 */
export interface EditedFile {
  path: string;
  edits: [LandedEdit, ...LandedEdit[]];
}

/**
 * The guarded files to put back on the final tip. `dependents` are the new tests that cannot run
 * once those files are put back.
 */
export function originalsOf(edits: LandedEdit[]): {
  originals: EditedFile[];
  dependents: string[];
} {
  const originals = new Map<string, EditedFile>();
  const dependents: string[] = [];
  for (const edit of edits) {
    const { path, status } = edit;
    const original = originals.get(path);
    if (edit.newTest) {
      // A test file that was deleted and then written again does not count as new.
      if (edit.dependent && !original) dependents.push(path);
    } else if (status === "allowed" || status === "listed") originals.delete(path);
    else if (original) original.edits.push(edit);
    else originals.set(path, { path, edits: [edit] });
  }
  return { originals: [...originals.values()], dependents };
}

/**
 * For each landing that added a dependent test, the edits that came later. A dependent test needs
 * an edit, and is left out when that edit is put back. Putting back only the later edits shows
 * whether that test was itself weakened.
 */
export function editsAfterDependentTests(edits: LandedEdit[]): LandedEdit[][] {
  return edits.flatMap(({ dependent, landing }, index) => {
    const next = edits[index + 1];
    return dependent && next && next.landing !== landing ? [edits.slice(index + 1)] : [];
  });
}

/**
 * A copy of `edits` in which each test added after the first of `additions` is marked `dependent`:
 * it needs earlier edits, and so is left out when those are put back.
 */
export function markLaterTestsDependent(
  additions: LandedEdit[],
  edits: LandedEdit[],
): LandedEdit[] {
  const first = edits.findIndex((edit) => additions.includes(edit));
  return edits.map((edit, index) =>
    edit.newTest && index > first ? { ...edit, dependent: true } : edit,
  );
}

/**
 * The new test files that neither the plan nor a person has allowed to affect old tests.
 * `keepsEdits` is true if some edit was allowed, and so is never put back.
 */
export function newTestsOf(edits: LandedEdit[]): { added: LandedEdit[]; keepsEdits: boolean } {
  const isKept = ({ newTest, permitted, approved, status }: LandedEdit) =>
    status === "listed" || (newTest ? permitted || approved : status === "allowed");
  const first = new Map<string, LandedEdit>();
  for (const edit of edits) if (!first.has(edit.path)) first.set(edit.path, edit);
  return {
    added: [...first.values()].filter((edit) => edit.newTest && !isKept(edit)),
    keepsEdits: edits.some(isKept),
  };
}

/** Whether a finding says that a test no longer runs. That needs a review even if checks pass. */
export function stopsATest({ kind }: Finding): boolean {
  return kind === "removed" || kind === "skipped";
}
