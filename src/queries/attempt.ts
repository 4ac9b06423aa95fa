// All that is kept of an attempt: what its agent was told, printed, changed and claimed, and what
// proctor measured.
import { existsSync, readFileSync } from "node:fs";
import type { CommandContext } from "../context/command-context.ts";
import { stepNamed } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { attemptRef } from "../git/branch.ts";
import type { Repository } from "../git/repository.ts";
import { patchBetween } from "../git/trees.ts";
import type { EvidenceMessage } from "../rules/claims.ts";
import { type Attempt, recordOf, workToShow } from "../rules/state.ts";
import type { CheckResult } from "../rules/verification.ts";
import type { Journal } from "../store/journal.ts";
import { count } from "../text/clip.ts";

export interface AttemptFiles {
  prompt: string;
  output: string;
  /** What the reviewer printed. */
  review: string;
  diff: string;
  evidence: EvidenceMessage[];
  /** The ref that holds the attempt's work. */
  keptAs: string | null;
}

/** A step's attempts, or just the one with that `number`. */
export function attemptsOf(journal: Journal, step: string, number?: number | string): Attempt[] {
  const { attempts } = recordOf(journal.state, stepNamed(journal, step).id);
  if (number === undefined) return attempts;
  const found = attempts.filter((attempt) => attempt.number === Number(number));
  if (found.length > 0) return found;
  throw new UserError(
    `${step} has had ${count(attempts.length, "attempt")}, so there is no attempt ${number}.`,
  );
}

export async function filesOf(
  { store, repository }: CommandContext,
  journal: Journal,
  attempt: Attempt,
): Promise<AttemptFiles> {
  const { serial } = attempt;
  const read = (name: "prompt.md" | "output.log" | "review.log") => {
    const file = store.home.attemptFile(journal.state.id, serial, name);
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  };
  const diff = await diffOf(repository, attempt);
  const ref = attemptRef(journal.state.id, serial);
  const keptAs = (await repository.objects.info(ref)) && ref;
  const evidence = journal.evidenceOf(attempt);
  return {
    prompt: read("prompt.md"),
    output: read("output.log"),
    review: read("review.log"),
    diff,
    evidence,
    keptAs,
  };
}

/**
 * An attempt's diff: that of the verified commit if there is one, or else of the agent's own work.
 */
export async function diffOf(repository: Repository, attempt: Attempt): Promise<string> {
  const { verification } = attempt;
  const change = verification
    ? { base: verification.parent, commit: verification.commit }
    : workToShow(attempt);
  const kept = change && (await repository.objects.info(change.commit));
  return kept ? patchBetween(repository, change.base, change.commit) : "";
}

/** When an attempt ended. One that died with its run is only closed when the run is resumed. */
export function endOf({ end, endedAt, returnedAt, runDiedAt }: Attempt): number | null {
  return end?.as === "dropped" && returnedAt === null ? (runDiedAt ?? endedAt) : endedAt;
}

export function resultsOf({ end, verification }: Attempt): CheckResult[] {
  return (end && "refusal" in end ? end.refusal.results : verification?.results) ?? [];
}

export function attemptJson(attempt: Attempt, files: AttemptFiles) {
  const { number, agent, base, work, usage, report, end } = attempt;
  const reason =
    end && "refusal" in end ? end.refusal.reason : end?.as === "dropped" ? end.why : null;
  const outcome = {
    outcome: end?.as ?? null,
    reason,
    claimed: report,
    measured: resultsOf(attempt),
  };
  return {
    attempt: number,
    agent,
    models: attempt.models?.answered ?? [],
    base,
    candidate: work?.commit ?? null,
    ...usage,
    ...outcome,
    ...files,
  };
}
