// The test edits that wait for a person, with their diffs.
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { patchBetween } from "../git/trees.ts";
import type { Fact, Refusal } from "../rules/facts.ts";
import { mostSerious, waitingEdits, waitingUnproved } from "../rules/review.ts";
import {
  type Attempt,
  type LandedEdit,
  landingId,
  type RunState,
  recordOf,
  workToShow,
} from "../rules/state.ts";
import { approvalKey } from "../rules/steering/approvals.ts";
import { type Finding, proofGaps } from "../rules/verification.ts";
import type { Journal } from "../store/journal.ts";

/** One edit to tests that waits for a person. */
export interface ReviewItem {
  step: string;
  stepText: string;
  files: string[];
  /** `held` means that the edit has not landed, because it made a failing test pass. */
  kind: Finding["kind"] | "held" | "unproved";
  commit: string;
  findings: string[];
  agentsReason: string | null;
  diff: string;
}

/**
 * The test edits that wait for a person, the most serious first, and the fact to store once they
 * have been shown.
 */
export async function reviewOf(
  repository: Repository,
  journal: Journal,
): Promise<{ items: ReviewItem[]; shown: Fact }> {
  const { state } = journal;
  const held = heldIn(state);
  const edits = waitingEdits(state);
  const items: ReviewItem[] = [];

  for (const { attempt, refusal } of held) {
    const { step, base, work, report } = attempt;
    const [files, commit] = [refusal.files ?? [], work?.commit ?? base];
    const diff = await heldDiff(repository, attempt, refusal);
    const stepText = journal.step(step)?.text ?? "";
    items.push({
      step,
      stepText,
      files,
      kind: "held",
      commit,
      findings: [refusal.reason],
      agentsReason: report.test_change ?? null,
      diff,
    });
  }
  for (const edit of edits) {
    const { path, landing, findings } = edit;
    const { step, commit } = landing;
    items.push({
      step,
      stepText: journal.step(step)?.text ?? landing.title,
      files: [path],
      kind: mostSerious(findings),
      commit,
      findings: findings.map(({ text }) => text),
      agentsReason: recordOf(state, step).attempts[landing.attempt - 1]?.report.test_change ?? null,
      diff: await landedDiff(repository, edit),
    });
  }
  const unproved = waitingUnproved(state);
  for (const landing of unproved) {
    const { step, parent, commit, files } = landing;
    items.push({
      step,
      stepText: journal.step(step)?.text ?? landing.title,
      files,
      kind: "unproved",
      commit,
      findings: proofGaps(landing),
      agentsReason: recordOf(state, step).attempts[landing.attempt - 1]?.report.unprovable ?? null,
      diff: await patchBetween(repository, parent, commit),
    });
  }
  const shown: Fact = {
    type: "review.shown",
    unproved: unproved.map(landingId),
    edits: edits.map(({ id }) => id),
    held: held.map(({ attempt }) => attempt.serial),
  };
  return { items, shown };
}

/** The diff of the test edit that waits for approval under `key` (see `approvalKey`). */
export function diffAwaiting(
  repository: Repository,
  state: RunState,
  key: string,
): Promise<string> {
  const held = heldIn(state).find(({ attempt }) => approvalKey.held(attempt) === key);
  if (held) return heldDiff(repository, held.attempt, held.refusal);
  const edit = waitingEdits(state).find((one) => approvalKey.edit(one) === key);
  if (edit) return landedDiff(repository, edit);
  const landing = waitingUnproved(state).find((one) => approvalKey.unproved(one) === key);
  if (landing) return patchBetween(repository, landing.parent, landing.commit);
  throw new UserError("That edit no longer waits.");
}

function heldIn({ records }: RunState) {
  return [...records.values()].flatMap(({ waiting }) =>
    waiting?.for === "test-change" ? waiting : [],
  );
}

function heldDiff(repository: Repository, attempt: Attempt, { files }: Refusal): Promise<string> {
  const { base } = attempt;
  const work = workToShow(attempt);
  return patchBetween(repository, work?.base ?? base, work?.commit ?? base, files);
}

async function landedDiff(
  repository: Repository,
  { path, landing: { commit }, before, after }: LandedEdit,
): Promise<string> {
  const [parent = commit] = (await repository.objects.commit(commit)).parents;
  // If tests stopped running though no guarded file was edited, show the commit's whole diff.
  return patchBetween(repository, parent, commit, before || after ? [path] : []);
}
