// Works out which of a commit's edits to guarded files made tests fail or stop running.
import type { Case } from "./test-cases.ts";
import { suffixAfter } from "./test-cases.ts";

/** The most experiments for one finding. The edits that are still untried then share the blame. */
const MAX_EXPERIMENTS = 8;

/** Bisects `suspects` to find those that cause a failure. `fails(suspects)` must be true. */
export async function culpritsAmong<T>(
  suspects: T[],
  fails: (some: T[]) => Promise<boolean>,
): Promise<T[]> {
  if (suspects.length <= 1) return suspects;
  const found: T[] = [];
  for (const half of [
    suspects.slice(0, suspects.length >> 1),
    suspects.slice(suspects.length >> 1),
  ]) {
    if (await fails(half)) found.push(...(await culpritsAmong(half, fails)));
  }
  return found.length > 0 ? found : suspects;
}

/** The one file among `paths` that holds a test, by the runner's name for the test. */
export function fileOfTest(test: string, paths: string[], cases: Case[]): string | undefined {
  // A runner may give the file's path from a package's own folder.
  const file = /^[^>:]+\.\w{1,4}(?= > |::|$)/.exec(test)?.[0];
  const holds = (path: string) =>
    file && /[\w-]\.([cm]?[jt]sx?|py|rb|sh)$/.test(file)
      ? `/${path}`.endsWith(`/${file}`)
      : cases.some((each) => each.path === path && suffixAfter(test, each.name) !== null);
  const holders = paths.filter(holds);
  return holders.length === 1 ? holders[0] : undefined;
}

/**
 * The files among `suspects` whose edits cause a finding. `holders` are the suspects that hold the
 * tests concerned, and `causes` tries whether the edits to some files alone bring the finding
 * about. Holders are tried as one, so a rename across many test files needs no experiment.
 */
export async function blame(
  suspects: string[],
  holders: string[],
  causes: (paths: string[]) => Promise<boolean>,
): Promise<string[]> {
  let left = MAX_EXPERIMENTS;
  const mayCause = async (paths: string[]) => left-- <= 0 || causes(paths);
  if (holders.length === 0) return culpritsAmong(suspects, mayCause);
  const others = suspects.filter((path) => !holders.includes(path));
  if (others.length === 0) return holders;
  const [byHolders, byOthers] = [await mayCause(holders), await mayCause(others)];
  // If neither group is enough by itself, it takes both.
  if (!byHolders && !byOthers) return suspects;
  return [
    ...(byHolders ? holders : []),
    ...(byOthers ? await culpritsAmong(others, mayCause) : []),
  ];
}
