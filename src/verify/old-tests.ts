// Runs a check on new code with the old tests alone. What the check needs is found by experiment,
// never from its words, so that every spelling of it gets the same answer.
import { variantOf } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { failures } from "../rules/test-results.ts";
import type { Entry } from "../rules/verification.ts";
import type { CheckOutcome, Checks } from "./checks.ts";
import { isNamedLikeTest, testRole } from "./guards/layout.ts";
import { holdsCases } from "./guards/roles.ts";

export type FileOverrides = Map<string, Entry | null>;

interface OldTestsDeps {
  repository: Repository;
  checks: Checks;
}

/** What has happened to the tests of a commit. */
export interface TestChanges {
  commit: string;
  /** Each edited file, as it was. */
  originals: FileOverrides;
  /** Those of them that gained cases at no cost to the old ones. */
  appended: string[];
  newTests: string[];
  /** Edits that stay may need the new files, so only a test that fails by name counts against those. */
  keepsEdits: boolean;
}

export interface OldTestsRun {
  run: CheckOutcome;
  /** The empty files that stood in for new tests, if the check would not start without them. */
  emptyFiles: FileOverrides;
}

export const without = (paths: string[]): FileOverrides =>
  new Map(paths.map((path) => [path, null]));

/**
 * `after` is the check's result on the commit as it is. Resolves to null if the check cannot pass
 * without the new tests whatever the old ones do, as when it picks a new case by name.
 */
export async function runOldTests(
  { repository, checks }: OldTestsDeps,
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

  // The control: if the check does better with no old tests either, it is they that fail.
  // A file that is run as a script passes once it is empty, whichever case was asked of it.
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

/** Without helpers and runners, since a runner that is emptied passes anything. */
async function testFilesIn({ git, objects }: Repository, commit: string): Promise<string[]> {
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

/** Each file with nothing in it. Go still wants its package clause. */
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
