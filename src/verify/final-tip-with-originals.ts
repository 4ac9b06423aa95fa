// Runs the checks on the final tip with every guarded file put back. This catches a run in which
// one step weakened a test and a later step broke what it tested.

import { variantOf } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { entriesAt } from "../git/trees.ts";
import { type Check, describeCheck } from "../plan/plan.ts";
import { checkId, distinct } from "../rules/checks.ts";
import {
  type EditedFile,
  editsAfterDependentTests,
  markLaterTestsDependent,
  newTestsOf,
  originalsOf,
  stopsATest,
} from "../rules/originals.ts";
import type { LandedEdit, RunState } from "../rules/state.ts";
import { testsThatRan } from "../rules/test-results.ts";
import type { Entry } from "../rules/verification.ts";
import { culpritsAmong } from "./blame.ts";
import type { Checks } from "./checks.ts";
import type { Guards } from "./guards/guards.ts";
import { mayActOnTests } from "./guards/layout.ts";
import { newTestsOnly } from "./new-tests-only.ts";
import { type FileOverrides, runOldTests } from "./old-tests.ts";

interface FinalTipDeps {
  repository: Repository;
  checks: Checks;
  guards: Guards;
  commands(): string[];
}

interface FinalFindings {
  /** The checks that fail once every guarded file is put back. */
  failing: Check[];
  /** Edits that a check turns out to depend on. */
  raised: { check: string; edits: LandedEdit[] } | null;
  /** Edits that waited for review, and whose old tests pass and run again. */
  cleared: LandedEdit[];
}

const awaitsReview = (edit: LandedEdit) => edit.status === "review";

/**
 * Finds the test edits that the final tip depends on, and those that no longer need a review.
 * `passing` are the checks that pass on the unaltered tip.
 */
export async function tryFinalTip(
  tools: FinalTipDeps,
  { tip, edits }: Pick<RunState, "tip" | "edits">,
  passing: Check[],
  signal: AbortSignal,
): Promise<FinalFindings> {
  const attempt = async (edits: LandedEdit[], checks: Check[]) => {
    const found = await new FinalTipWithOriginals(tools, tip, edits, signal).run(checks);
    for (const later of editsAfterDependentTests(edits)) {
      const { failing, raised, cleared } = await new FinalTipWithOriginals(
        tools,
        tip,
        later,
        signal,
      ).run(checks);
      found.failing = distinct([...found.failing, ...failing]);
      found.raised ??= raised;
      found.cleared = found.cleared.filter(
        (edit) => !later.includes(edit) || cleared.includes(edit),
      );
    }
    return found;
  };
  const first = await attempt(edits, passing);
  // One step may extend a test helper for tests that a later step writes. Failing without that
  // addition says nothing about the old tests, so try again without those later tests.
  const found = first.raised?.edits.every(({ additive }) => additive)
    ? await attempt(markLaterTestsDependent(first.raised.edits, edits), first.failing)
    : first;
  if (found.raised) return found;

  const stillPassing = distinct(passing, found.failing);
  const { raised, cleared } = await new FinalTipWithOriginals(
    tools,
    tip,
    edits,
    signal,
  ).runWithoutNewTests(stillPassing);
  return {
    ...found,
    raised,
    cleared: [...found.cleared, ...(found.failing.length === 0 ? cleared : [])],
  };
}

class FinalTipWithOriginals {
  readonly #tools: FinalTipDeps;
  readonly #tip: string;
  readonly #signal: AbortSignal;
  readonly #originals: EditedFile[];
  readonly #dependents: string[];
  readonly #newTests: LandedEdit[];
  readonly #keepsEdits: boolean;
  #onTip = new Map<string, Entry>();

  constructor(tools: FinalTipDeps, tip: string, edits: LandedEdit[], signal: AbortSignal) {
    this.#tools = tools;
    this.#tip = tip;
    this.#signal = signal;
    ({ originals: this.#originals, dependents: this.#dependents } = originalsOf(edits));
    ({ added: this.#newTests, keepsEdits: this.#keepsEdits } = newTestsOf(edits));
  }

  async run(passing: Check[]): Promise<FinalFindings> {
    const originals = this.#originals;
    await this.#readTip(originals);
    const failing = await this.#failingWith(originals, passing);

    const unsuspected = originals.filter(({ edits }) => !edits.some(awaitsReview));
    const [check] = await this.#failingWith(unsuspected, failing);
    const culprits = check
      ? await culpritsAmong(
          unsuspected,
          async (some) => (await this.#failingWith(some, [check])).length > 0,
        )
      : [];
    const cleared: LandedEdit[] = [];
    for (const original of originals) {
      for (const edit of original.edits.filter(awaitsReview)) {
        if (await this.#isMended(edit, original, passing, failing.length === 0)) cleared.push(edit);
      }
    }
    return {
      failing,
      raised: check
        ? { check: describeCheck(check), edits: culprits.flatMap(({ edits }) => edits) }
        : null,
      cleared,
    };
  }

  /**
   * Finds the new test files that old tests need in order to pass, as when one patches the code.
   */
  async runWithoutNewTests(passing: Check[]): Promise<Omit<FinalFindings, "failing">> {
    const added = this.#newTests.filter(({ path }) => mayActOnTests(path, this.#keepsEdits));
    if (added.length === 0) return { raised: null, cleared: [] };
    await this.#readTip([...this.#originals, ...added]);
    const present = added.filter(({ path }) => this.#onTip.has(path));
    const runsNoOldTest = await this.#findNewTestsOnly(passing, present);
    const needs = async (check: Check, some: LandedEdit[]) => {
      const paths = some.map(({ path }) => path);
      return (
        paths.length > 0 &&
        check.kind === "command" &&
        !runsNoOldTest(check) &&
        (await this.#oldTestsFail(this.#originals, paths, check)) === true
      );
    };
    const needed = await Promise.all(passing.map((check) => needs(check, present)));
    const check = passing.find((_, at) => needed[at]);
    if (!check) return { raised: null, cleared: added.filter(awaitsReview) };
    // Removing half of the new files could take a helper away from a new test. So ask instead
    // whether keeping only some of them is enough to make the old tests pass.
    const mends = async (some: LandedEdit[]) =>
      !(await needs(
        check,
        present.filter((edit) => !some.includes(edit)),
      ));
    const edits = (await culpritsAmong(present, mends)).filter((edit) => !awaitsReview(edit));
    return {
      raised: edits.length > 0 ? { check: describeCheck(check), edits } : null,
      cleared: [],
    };
  }

  /** Finds the checks that run only new tests, even with the originals put back. */
  async #findNewTestsOnly(passing: Check[], newTests: LandedEdit[]) {
    const { repository, checks } = this.#tools;
    const commit = await variantOf(repository, this.#tip, await this.#filesOf(this.#originals));
    const unedited = passing.map((check) => checks.sample(commit, check, this.#signal));
    const paths = newTests.map(({ path }) => path);
    return newTestsOnly(repository, await Promise.all(unedited), paths);
  }

  async #readTip(files: { path: string }[]): Promise<void> {
    const paths = files.map(({ path }) => path);
    this.#onTip = await entriesAt(this.#tools.repository, this.#tip, paths);
  }

  async #failingWith(originals: EditedFile[], checks: Check[]): Promise<Check[]> {
    if (originals.length === 0) return [];
    const { repository } = this.#tools;
    const fails = async (check: Check) => {
      if (check.kind !== "command") return false;
      const verdict = await this.#oldTestsFail(originals, this.#dependents, check);
      if (verdict !== null) return verdict;
      // The check needs the new tests, so keep the lines that were only added for them.
      const rewritten = originals.flatMap(({ path, edits }) => {
        const first = edits.findIndex(({ addition }) => !addition);
        return first < 0 ? [] : { path, edits: edits.slice(first) };
      });
      const commit = await variantOf(repository, this.#tip, await this.#filesOf(rewritten));
      return !(await this.#tools.checks.confirm(commit, check, this.#signal)).passed;
    };
    const verdicts = await Promise.all(checks.map(fails));
    return checks.filter((_, at) => verdicts[at]);
  }

  /** Whether `check` fails with the original tests. Null if it cannot run without the new ones. */
  async #oldTestsFail(
    originals: EditedFile[],
    newTests: string[],
    check: Check,
  ): Promise<boolean | null> {
    const appended = originals
      .filter(({ edits }) => edits[0].addition === "cases")
      .map(({ path }) => path);
    const changes = {
      commit: this.#tip,
      originals: await this.#filesOf(originals),
      appended,
      newTests,
      keepsEdits: this.#keepsEdits,
    };
    const after = await this.#tools.checks.confirm(this.#tip, check, this.#signal);
    const old = await runOldTests(this.#tools, changes, after, this.#signal);
    return old && !old.run.passed;
  }

  async #filesOf(originals: { path: string; edits: LandedEdit[] }[]): Promise<FileOverrides> {
    const files: FileOverrides = new Map();
    for (const { path, edits } of originals) files.set(path, await this.#putBack(path, edits));
    return files;
  }

  /**
   * A file with its guarded parts restored. Edits are undone newest first, so that a part which was
   * added between two edits ends up as it first landed.
   */
  async #putBack(path: string, edits: LandedEdit[]): Promise<Entry | null> {
    const { guards, commands } = this.#tools;
    let after = this.#onTip.get(path) ?? null;
    for (const { before, landing } of [...edits].reverse()) {
      after = await guards.putBack(landing.parent, { path, before, after }, commands());
    }
    return after;
  }

  /** Whether later steps have repaired what made `edit` wait for review. */
  async #isMended(
    edit: LandedEdit,
    original: EditedFile,
    lasting: Check[],
    allPass: boolean,
  ): Promise<boolean> {
    const { checks, guards, commands } = this.#tools;
    const [{ before, landing }] = original.edits;
    const now = this.#onTip.get(edit.path) ?? null;
    const isFile = edit.before !== null || edit.after !== null;
    if (isFile && now?.id === before?.id) return true;
    if (!allPass) return false;

    // The check that reported the finding may be an `accept-once`, which has not run on the tip.
    // Its id is then its command. A hidden check's id is not, but a hidden check is always lasting.
    const checkWith = (id: string): Check =>
      lasting.find((check) => checkId(check) === id) ?? { kind: "command", command: id };
    const reportingChecks = distinct(
      edit.findings.flatMap(({ check }) => (check ? checkWith(check) : [])),
    );
    if ((await this.#failingWith(this.#originals, reportingChecks)).length > 0) return false;
    for (const { check, tests } of edit.findings) {
      if (!check || !tests) continue;
      const result = await checks.confirm(this.#tip, checkWith(check), this.#signal);
      // A finding that names no test is about a check that found none.
      const wanted = tests.length > 0 ? tests : testsThatRan(result);
      const pass = (name: string) => result.tests?.get(name) === "passed";
      if (wanted.length === 0 || !wanted.every(pass)) return false;
    }
    return (
      !isFile ||
      !(
        await guards.findings(landing.parent, { path: edit.path, before, after: now }, commands())
      ).some(stopsATest)
    );
  }
}
