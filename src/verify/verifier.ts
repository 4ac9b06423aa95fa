import type { Settings } from "../config/settings.ts";
import { variantOf } from "../git/commits.ts";
import { type Check, describeCheck } from "../plan/plan.ts";
import { distinct, lastingChecks } from "../rules/checks.ts";
import type { Refusal } from "../rules/facts.ts";
import { gradeOf } from "../rules/grade.ts";
import type { GuardedEdit } from "../rules/verification.ts";
import { few } from "../text/clip.ts";
import { sha256 } from "../text/hash.ts";
import type { Candidate, Refused, Staged, Verdict } from "./candidate.ts";
import { type CheckOutcome, type Checks, refusalFor, resultOf } from "./checks.ts";
import type { Examiner } from "./merge-queue.ts";
import { without } from "./old-tests.ts";
import { puttingBack, type StageTools, stage } from "./stage.ts";
import type { Suite } from "./suite.ts";
import { tryWithOriginals } from "./trial.ts";

const NOTHING: Check = { kind: "command", command: ":" };

interface Tools extends StageTools, Pick<Settings, "testEdits"> {
  checks: Checks;
  suite: Suite;
}

/** Decides whether a candidate may land. This is the only source of a `Verification`. */
export class Verifier implements Examiner {
  readonly #tools: Tools;

  constructor(tools: Tools) {
    this.#tools = tools;
  }

  stage(candidate: Candidate, parent: string): Promise<Staged | Refused> {
    return stage(this.#tools, candidate, parent, this.#tools.suite.standingAt(parent).red);
  }

  warm({ candidate, commit, putBack }: Staged, ahead: Candidate[], signal: AbortSignal): void {
    const start = (on: string, checks: Check[]) => {
      for (const check of distinct(checks))
        this.#tools.checks.sample(on, check, signal).catch(() => {});
    };
    const asked = [...candidate.checks, ...this.#tools.planChecks];
    start(commit, [
      ...asked,
      ...candidate.neighbourChecks(),
      ...ahead.flatMap(({ step }) => lastingChecks(step)),
    ]);
    if (putBack !== commit) start(putBack, asked);
  }

  async judge(staged: Staged, signal: AbortSignal): Promise<Verdict> {
    const { candidate, commit, parent, changes, dropped } = staged;
    const { own, planWide, neighbours } = await this.#measure(staged, signal);
    const results = [...own, ...planWide, ...neighbours].map(resultOf);
    const refuse = (refusal: Refusal): Refused => ({
      refusal: {
        ...explainDropped(refusal, dropped),
        results,
        signature: signatureOf(staged, refusal),
      },
    });

    const failure = own.find(({ passed }) => !passed);
    if (failure) return refuse(refusalFor(failure));
    if (commit !== parent && !results.some(({ exitCode }) => exitCode !== null)) {
      // No command has run on it, yet the next step will have to be set up on it.
      const { passed, fault, output } = await this.#tools.checks.confirm(commit, NOTHING, signal);
      if (!passed) return refuse({ kind: "check", reason: `Checks ${fault}.`, detail: output });
    }
    const broken = await this.#brokenNeighbour(parent, neighbours, signal);
    if (broken)
      return refuse(
        refusalFor(
          broken,
          ". It belongs to a step that landed meanwhile, and passed before this one",
        ),
      );
    const standing = await this.#tools.suite.assess(
      staged,
      planWide.filter(({ passed }) => !passed),
      signal,
    );
    if ("refusal" in standing) return refuse(standing.refusal);

    // A receipt must name what is red, and only the commit that carries it may land. So that one is verified anew.
    if (commit !== parent && standing.red.some((command) => !staged.red.includes(command))) {
      const restamped = await stage(this.#tools, candidate, parent, [
        ...new Set([...staged.red, ...standing.red]),
      ]);
      return "refusal" in restamped ? restamped : this.judge(restamped, signal);
    }

    const edits = await tryWithOriginals(this.#tools, staged, [...own, ...planWide], signal);
    if ("refusal" in edits) return refuse(edits.refusal);
    const evidence = await this.#ownEvidence(staged, signal);
    return {
      verification: {
        commit,
        parent,
        grade: gradeOf({
          own: evidence,
          suitePassed: planWide.some(({ passed }) => passed),
          provedBefore: candidate.provedBefore,
        }),
        title: candidate.step.title,
        files: few(
          changes.map(({ path }) => path),
          10,
        ),
        dropped,
        results,
        edits: this.#tools.testEdits === "allow" ? edits.map(listOnly) : edits,
        red: standing.red,
        owedTests: standing.owedTests,
      },
    };
  }

  /** Identical commands run once, in the first of these roles that they have. */
  async #measure({ candidate, commit, red }: Staged, signal: AbortSignal) {
    const { checks, planChecks } = this.#tools;
    const measure = (check: Check) =>
      red.includes(describeCheck(check))
        ? checks.sample(commit, check, signal)
        : checks.confirm(commit, check, signal);
    const [own, planWide, neighbours] = await Promise.all([
      checks.confirmAll(commit, candidate.checks, signal),
      Promise.all(distinct(planChecks, candidate.checks).map(measure)),
      checks.confirmAll(
        commit,
        distinct(candidate.neighbourChecks(), [...candidate.checks, ...planChecks]),
        signal,
      ),
    ]);
    return { own, planWide, neighbours };
  }

  /** A neighbour's check that something else had already broken is left to the final sweep. */
  async #brokenNeighbour(
    parent: string,
    neighbours: CheckOutcome[],
    signal: AbortSignal,
  ): Promise<CheckOutcome | null> {
    for (const measured of neighbours.filter(({ passed }) => !passed)) {
      if ((await this.#tools.checks.confirm(parent, measured.check, signal)).passed)
        return measured;
    }
    return null;
  }

  async #ownEvidence({ candidate, commit, parent, inspection }: Staged, signal: AbortSignal) {
    const { repository, checks } = this.#tools;
    const originals = await puttingBack(this.#tools, parent, inspection.edits);
    const written = inspection.added
      .filter(({ before }) => before === null)
      .map(({ path }) => path);
    const untouched = await variantOf(
      repository,
      commit,
      new Map([...originals, ...without(written)]),
    );
    const evidence = (await candidate.baseline).map(async ({ check, passed }) => {
      // A check that passed before owes nothing to new files, and one that runs a new test is bound to fail without it.
      const measure = async () =>
        passed || written.length === 0
          ? checks.confirm(await variantOf(repository, commit, originals), check, signal)
          : checks.expectFailure(untouched, check, signal);
      const independent = check.kind === "file" || (await measure()).passed;
      return { failedBefore: !passed && commit !== parent, independent };
    });
    return Promise.all(evidence);
  }
}

function listOnly(edit: GuardedEdit): GuardedEdit {
  return edit.status === "review" ? { ...edit, status: "listed" } : edit;
}

function explainDropped(refusal: Refusal, dropped: string[]): Refusal {
  if (dropped.length === 0) return refusal;
  return {
    ...refusal,
    reason: `${refusal.reason} Its edits to ${dropped.join(" and ")} were left out, as the step has no \`step-edits:\` for them.`,
  };
}

function signatureOf({ changes }: Staged, { reason }: Refusal): string {
  return sha256(JSON.stringify([changes, reason]));
}
