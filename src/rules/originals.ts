import type { LandedEdit } from "./state.ts";
import type { Finding } from "./verification.ts";

/** A guarded file, and the edits since it was at the run's base, first landed, or was last allowed to change. */
export interface EditedFile {
  path: string;
  edits: [LandedEdit, ...LandedEdit[]];
}

/** The guarded files that the final tip is tried with put back, and the new tests that cannot run once they are. */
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
      // A test that was deleted and written again is no new test.
      if (edit.dependent && !original) dependents.push(path);
    } else if (status === "allowed" || status === "listed") originals.delete(path);
    else if (original) original.edits.push(edit);
    else originals.set(path, { path, edits: [edit] });
  }
  return { originals: [...originals.values()], dependents };
}

/**
 * A dependent test is left out when what it needs is put back. So that it cannot be weakened unnoticed either,
 * the edits that came after it are also put back by themselves.
 */
export function editsAfterDependentTests(edits: LandedEdit[]): LandedEdit[][] {
  return edits.flatMap(({ dependent, landing }, index) => {
    const next = edits[index + 1];
    return dependent && next && next.landing !== landing ? [edits.slice(index + 1)] : [];
  });
}

/** `edits`, supposing that the tests which landed after any of `additions` need them. */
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
 * The new test files that nobody has allowed to act on old tests. `keepsEdits`: some edit is allowed, and so is
 * never put back.
 */
export function newTestsOf(edits: LandedEdit[]): { added: LandedEdit[]; keepsEdits: boolean } {
  const isKept = ({ newTest, excused, approved, status }: LandedEdit) =>
    status === "listed" || (newTest ? excused || approved : status === "allowed");
  const first = new Map<string, LandedEdit>();
  for (const edit of edits) if (!first.has(edit.path)) first.set(edit.path, edit);
  return {
    added: [...first.values()].filter((edit) => edit.newTest && !isKept(edit)),
    keepsEdits: edits.some(isKept),
  };
}

/** Whether a test has stopped running, which passing checks cannot make up for. */
export function stopsATest({ kind }: Finding): boolean {
  return kind === "removed" || kind === "skipped";
}
