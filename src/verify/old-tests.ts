// Runs a check on new code with the old tests alone. What the check needs is found by experiment,
// never from its words, so that every spelling of it gets the same answer.

import { variantOf } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { failures } from "../rules/test-results.ts";
import type { Entry } from "../rules/verification.ts";
import type { CheckOutcome } from "./checks.ts";
import { isNamedLikeTest, testRole } from "./guards/layout.ts";
import { holdsCases } from "./guards/roles.ts";
import type { CheckTools } from "./tools.ts";

/** Files to set in a commit, by path. Null deletes the file. */
export type FileOverrides = Map<string, Entry | null>;

/** How the tests in a commit differ from the original tests. */
export interface TestChanges {
  commit: string;
  /** The original version of each edited guarded file. */
  originals: FileOverrides;
  /** The edited files that only gained test cases. */
  appended: string[];
  newTests: string[];
  /**
   * Whether some allowed edits are not put back. Those may need the new test files, so a failure
   * without the new files counts only if it names a test.
   */
  keepsEdits: boolean;
}

export interface OldTestsRun {
  run: CheckOutcome;
  /** The empty files that replaced the new tests, if the check would not start without them. */
  emptyFiles: FileOverrides;
}

export const without = (paths: string[]): FileOverrides =>
  new Map(paths.map((path) => [path, null]));

/**
 * Runs a check with the original tests and without the new ones. `after` is its outcome on the
 * unaltered commit. Resolves to null if the check cannot pass without the new tests whatever the
 * old ones do, as when it picks a new case by name.
 */
export async function runOldTests(
  { repository, checks }: CheckTools,
  { commit, originals, appended, newTests, keepsEdits }: TestChanges,
  after: CheckOutcome,
  signal: AbortSignal,
): Promise<OldTestsRun | null> {
  const sample = async (...layers: FileOverrides[]) =>
    checks.sample(
      await variantOf(repository, commit, new Map(layers.flatMap((l) => [...l]))),
      after.check,
      signal,
    );
  const confirmed = async (run: CheckOutcome, emptyFiles: FileOverrides = new Map()) => ({
    run: await checks.confirm(run.commit, after.check, signal),
    emptyFiles,
  });
  const isConclusive = (run: CheckOutcome) =>
    run.passed || failures(run).some((name) => after.tests?.has(name));

  const removed = await sample(originals, without(newTests));
  if (isConclusive(removed)) return confirmed(removed);
  const oldCases = new Map([...originals].filter(([path]) => appended.includes(path)));
  const passesEdited = async (newFiles: FileOverrides) => (await sample(oldCases, newFiles)).passed;
  if (await passesEdited(without(newTests))) return confirmed(removed);

  const emptyFiles = await emptied(repository, commit, newTests);
  const withEmptyFiles = await sample(originals, emptyFiles);
  if (isConclusive(withEmptyFiles) || (await passesEdited(emptyFiles)))
    return confirmed(withEmptyFiles, emptyFiles);
  if (keepsEdits || (withEmptyFiles.tests?.size && failures(withEmptyFiles).length === 0))
    return null;

  // A control run: if the check does better without the old tests too, the old tests are what
  // fails. Files that only gained cases may be left in, since an emptied script passes whichever
  // case it is asked to run.
  const spared = appended.length === originals.size ? appended : [];
  const old = (await testFilesIn(repository, removed.commit)).filter(
    (path) => !spared.includes(path),
  );
  const doesBetter = (control: CheckOutcome, run: CheckOutcome) =>
    control.passed || (control.tests !== null && failures(control).length < failures(run).length);
  if (doesBetter(await sample(originals, without([...newTests, ...old])), removed))
    return confirmed(removed);
  const control = await sample(
    originals,
    emptyFiles,
    await emptied(repository, removed.commit, old),
  );
  return doesBetter(control, withEmptyFiles) ? confirmed(withEmptyFiles, emptyFiles) : null;
}

/**
 * The files that hold test cases. Helpers and runner scripts are left out, since an emptied runner
 * passes anything.
 */
export async function testFilesIn({ git, objects }: Repository, commit: string): Promise<string[]> {
  const found: string[] = [];
  for (const path of await git.list([
    "ls-tree",
    "-r",
    "-z",
    "--name-only",
    "--full-tree",
    commit,
  ])) {
    const hasCases = async () => holdsCases(path, (await objects.text(`${commit}:${path}`)) ?? "");
    if (isNamedLikeTest(path) || (testRole(path) === "test" && (await hasCases())))
      found.push(path);
  }
  return found;
}

/** An empty version of each file. A Go file keeps its package clause, or it would not compile. */
async function emptied(
  { git, objects }: Repository,
  commit: string,
  paths: string[],
): Promise<FileOverrides> {
  const ids = new Map<string, string>();
  const files: FileOverrides = new Map();
  for (const path of paths) {
    const clause =
      path.endsWith(".go") && /^package \w+/m.exec((await objects.text(`${commit}:${path}`)) ?? "");
    const input = clause ? `${clause[0]}\n` : "\n";
    const id =
      ids.get(input) ??
      (await git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input }));
    ids.set(input, id);
    files.set(path, { mode: "100755", id });
  }
  return files;
}
