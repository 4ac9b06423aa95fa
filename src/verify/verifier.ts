import type { Committer } from "../git/commits.ts";
import { applyWork } from "../git/merge.ts";
import type { Repository } from "../git/repository.ts";
import { changesBetween } from "../git/trees.ts";
import type { Check } from "../plan/plan.ts";
import { distinct, lastingChecks } from "../rules/checks.ts";
import { few } from "../text/clip.ts";
import type { Candidate, Refused, Staged, Verdict } from "./candidate.ts";
import { type Checks, describeFailure, resultOf } from "./checks.ts";
import type { Examiner } from "./merge-queue.ts";
import { withReceipt } from "./receipt.ts";

interface Options {
  repository: Repository;
  checks: Checks;
  commit: Committer;
  planChecks: Check[];
  setup: string | null;
}

/** Turns a candidate into the commit that would land, and decides whether it may. */
export class Verifier implements Examiner {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  async stage(candidate: Candidate, parent: string): Promise<Staged | Refused> {
    const { repository, planChecks, setup } = this.#options;
    if (!candidate.work) return { candidate, parent, commit: parent, changes: [] };
    const { tree, conflicts } = await applyWork(repository, candidate.work, parent);
    if (conflicts.length > 0) {
      const reason = `It conflicts with work that landed meanwhile, in ${few(conflicts).join(", ")}.`;
      return { refusal: { kind: "conflict", reason, detail: "" } };
    }
    const changes = await changesBetween(repository, parent, tree);
    if (changes.length === 0) return { candidate, parent, commit: parent, changes };
    const receipt = { ...candidate.author, checks: distinct([...candidate.checks, ...planChecks]), red: [], setup };
    const commit = await this.#options.commit(tree, parent, withReceipt(candidate.message, receipt));
    return { candidate, parent, commit, changes };
  }

  warm(staged: Staged, ahead: Candidate[], signal: AbortSignal): void {
    const checks = distinct([...this.#required(staged), ...ahead.flatMap(({ step }) => lastingChecks(step))]);
    for (const check of checks) this.#options.checks.sample(staged.commit, check, signal).catch(() => {});
  }

  async judge(staged: Staged, signal: AbortSignal): Promise<Verdict> {
    const { candidate, commit, parent, changes } = staged;
    const measured = await this.#options.checks.confirmAll(commit, this.#required(staged), signal);
    const results = measured.map(resultOf);
    const failure = measured.find(({ passed }) => !passed);
    if (failure)
      return { refusal: { kind: "check", reason: `${describeFailure(failure)}.`, detail: failure.output, results } };

    const proved = commit !== parent && (await candidate.baseline).some(({ passed }) => !passed);
    const grade = proved ? "checked" : measured.length > 0 ? "suite" : "judgment";
    const files = few(
      changes.map(({ path }) => path),
      10,
    );
    return {
      verification: {
        commit,
        parent,
        grade,
        title: candidate.step.title,
        files,
        results,
        edits: [],
        red: [],
        owedTests: [],
      },
    };
  }

  #required({ candidate }: Staged): Check[] {
    return distinct([...candidate.checks, ...this.#options.planChecks, ...candidate.neighbourChecks()]);
  }
}
