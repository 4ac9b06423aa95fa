import type { Repository } from "../git/repository.ts";
import { patchBetween } from "../git/trees.ts";
import type { Fact } from "../rules/facts.ts";
import { gravest, waitingEdits } from "../rules/review.ts";
import { recordOf } from "../rules/state.ts";
import type { Finding } from "../rules/verification.ts";
import type { Journal } from "../store/journal.ts";

/** One edit to tests that waits for a person. */
export interface ReviewItem {
  step: string;
  stepText: string;
  files: string[];
  /** `held` has not landed: it made a failing test pass by editing it. */
  kind: Finding["kind"] | "held";
  commit: string;
  findings: string[];
  agentsReason: string | null;
  diff: string;
}

/** What waits, gravest first, and the fact that says it has been shown. */
export async function reviewOf(
  repository: Repository,
  journal: Journal,
): Promise<{ items: ReviewItem[]; shown: Fact }> {
  const { state } = journal;
  const held = [...state.records.values()].flatMap(({ waiting }) => (waiting?.for === "test-change" ? waiting : []));
  const edits = waitingEdits(state);
  const items: ReviewItem[] = [];

  for (const { attempt, refusal } of held) {
    const { step, base, work, report } = attempt;
    const [files, commit] = [refusal.files ?? [], work?.commit ?? base];
    const diff = await patchBetween(repository, work?.base ?? base, commit, files);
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
  for (const { path, landing, findings, before, after } of edits) {
    const { step, commit } = landing;
    const [parent = commit] = (await repository.objects.commit(commit)).parents;
    items.push({
      step,
      stepText: journal.step(step)?.text ?? landing.title,
      files: [path],
      kind: gravest(findings),
      commit,
      findings: findings.map(({ text }) => text),
      agentsReason: recordOf(state, step).attempts[landing.attempt - 1]?.report.test_change ?? null,
      // Where tests stopped running with no guarded file edited, the cause is somewhere in the whole change.
      diff: await patchBetween(repository, parent, commit, before || after ? [path] : []),
    });
  }
  const shown: Fact = {
    type: "review.shown",
    edits: edits.map(({ id }) => id),
    held: held.map(({ attempt }) => attempt.serial),
  };
  return { items, shown };
}
