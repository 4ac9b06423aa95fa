// Turns what a check showed about a candidate into findings, each on the edited file that causes it.

import { variantOf } from "../git/commits.ts";
import { describeCheck } from "../plan/plan.ts";
import { stopsATest } from "../rules/originals.ts";
import { NO_FILE } from "../rules/review.ts";
import { failures } from "../rules/test-results.ts";
import type { Finding } from "../rules/verification.ts";
import { few, oneLine } from "../text/clip.ts";
import { blame, fileOfTest } from "./blame.ts";
import type { StagedCommit } from "./candidate.ts";
import type { CheckOutcome } from "./checks.ts";
import type { FileOverrides } from "./old-tests.ts";
import { caseChanges } from "./test-cases.ts";
import type { CheckTools } from "./tools.ts";

/** What a candidate's changes to tests did for one check. See `effectOfEdits`. */
export interface EditEffect {
  after: CheckOutcome;
  putBack: CheckOutcome;
  effect: "none" | "changed" | "faked";
  tests: string[];
}

/** A finding from running the checks, and the edited file that causes it, or else `NO_FILE`. */
export interface Blamed {
  path: string;
  finding: Finding;
}

export const originalsOf = (
  { originals }: StagedCommit,
  edits: StagedCommit["unapprovedEdits"],
): FileOverrides => new Map(edits.map(({ path }) => [path, originals.get(path) ?? null]));

export class EditBlame {
  readonly #tools: CheckTools;
  readonly #staged: StagedCommit;
  readonly #signal: AbortSignal;

  constructor(tools: CheckTools, staged: StagedCommit, signal: AbortSignal) {
    this.#tools = tools;
    this.#staged = staged;
    this.#signal = signal;
  }

  /** Finds the edits without which the check fails. */
  async forChange(outcome: EditEffect): Promise<Blamed[]> {
    const { after, putBack, tests } = outcome;
    const { unapprovedEdits } = this.#staged;
    const suspects = firstNonEmpty(
      unapprovedEdits.filter(({ additive }) => !additive),
      unapprovedEdits.filter(({ addition }) => addition !== "cases"),
      unapprovedEdits,
    );
    const causes = async (paths: string[]) => {
      // Start from the commit that failed, and apply the other edits to it again.
      const kept = unapprovedEdits.filter(({ path }) => !paths.includes(path));
      const run = await this.#sample(
        putBack.commit,
        new Map(kept.map((edit) => [edit.path, edit.after])),
        after,
      );
      const failed = failures(run);
      return failed.length > 0
        ? failed.some((name) => tests.includes(name) || after.tests?.get(name) === "passed")
        : after.passed && !run.passed;
    };
    const files = await this.#blame(suspects, tests, causes);
    return files.map(([path, own]) => ({
      path,
      finding: changeFinding({ ...outcome, tests: own }),
    }));
  }

  /**
   * Finds the edits that keep tests from running. If none does, the commit as a whole is blamed.
   */
  async forMissing(finding: Finding, measured: CheckOutcome[]): Promise<Blamed[]> {
    const { commit, unapprovedEdits } = this.#staged;
    const { tests = [] } = finding;
    const after = measured.find(({ check }) => describeCheck(check) === finding.check);
    const suspects = firstNonEmpty(
      unapprovedEdits.filter(
        ({ addition, findings }) => addition !== "cases" || findings.some(stopsATest),
      ),
      unapprovedEdits,
    );
    const causes = async (paths: string[]) => {
      if (!after) return true;
      const undone = originalsOf(
        this.#staged,
        unapprovedEdits.filter(({ path }) => paths.includes(path)),
      );
      const { tests: results } = await this.#sample(commit, undone, after);
      const differs = (name: string) =>
        results?.has(name) && results.get(name) !== after.tests?.get(name);
      return tests.length > 0 ? tests.some(differs) : Boolean(results?.size);
    };
    // With every edit put back, tests that are still missing were stopped by some other change.
    const isByEdits =
      suspects.some(({ findings }) => findings.some(stopsATest)) ||
      (suspects.length > 0 && (await causes(unapprovedEdits.map(({ path }) => path))));
    if (!isByEdits) return [{ path: NO_FILE, finding }];
    return (await this.#blame(suspects, tests, causes)).map(([path]) => ({ path, finding }));
  }

  /** The files to blame, each with those of `tests` that it holds, or else with all of them. */
  async #blame(
    edits: StagedCommit["unapprovedEdits"],
    tests: string[],
    causes: (paths: string[]) => Promise<boolean>,
  ): Promise<[path: string, tests: string[]][]> {
    const paths = edits.map(({ path }) => path);
    if (paths.length <= 1) return paths.map((path) => [path, tests]);
    const { old } = await caseChanges(this.#tools.repository, edits);
    const homes = tests.map((name) => fileOfTest(name, paths, old));
    const holders = paths.filter((path) => homes.includes(path));
    return (await blame(paths, holders, causes)).map((path) => [
      path,
      holders.includes(path) ? tests.filter((_, at) => homes[at] === path) : tests,
    ]);
  }

  async #sample(
    commit: string,
    files: FileOverrides,
    { check }: CheckOutcome,
  ): Promise<CheckOutcome> {
    const variant = await variantOf(this.#tools.repository, commit, files);
    return this.#tools.checks.sample(variant, check, this.#signal);
  }
}

const firstNonEmpty = <T>(...lists: T[][]) => lists.find((list) => list.length > 0) ?? [];

function changeFinding({ after, tests }: EditEffect): Finding {
  const check = describeCheck(after.check);
  const which = tests.length > 0 ? `: ${few(tests).join("; ")}` : ".";
  return {
    kind: "changed",
    text: `With the old version put back, \`${oneLine(check)}\` fails${which}`,
    check,
  };
}
