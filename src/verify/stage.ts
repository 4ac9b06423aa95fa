// Merges a candidate onto a parent, to make the commit that would land.
import { variantOf } from "../git/commits.ts";
import { changesBetween, treeWith, undoing } from "../git/trees.ts";
import { checkId, distinct } from "../rules/checks.ts";
import type { Refusal } from "../rules/facts.ts";
import type { Change, Entry } from "../rules/verification.ts";
import { clip, few } from "../text/clip.ts";
import type { Candidate, Refused, StagedCommit } from "./candidate.ts";
import { matcherOf } from "./globs.ts";
import { mayActOnTests } from "./guards/layout.ts";
import { refuseDuplicateMigrations } from "./migrations.ts";
import { withReceipt } from "./receipt.ts";
import type { VerifyTools } from "./tools.ts";

const MAX_DETAIL = 8000;
const MAX_COLLIDED_PATHS = 200;

/**
 * `knownRed` are the plan-wide checks that are expected to fail through no fault of the candidate.
 */
export async function stage(
  tools: VerifyTools,
  candidate: Candidate,
  parent: string,
  knownRed: string[],
  signal: AbortSignal,
): Promise<StagedCommit | Refused> {
  const { repository, merger, guards, planChecks, setup } = tools;
  const allowed = matcherOf(candidate.step.edits);
  const { work, isOnBranch } = candidate;
  const merged = isOnBranch && work?.base === parent ? work.commit : undefined;
  // A person's edit to the plan is on the branch already, and leaving it out would revert it.
  const isProtected = (path: string) =>
    tools.protectedFiles.includes(path) && !allowed(path) && !isOnBranch;
  const refuse = (kind: Refusal["kind"], reason: string): Refused => ({
    refusal: { kind, reason, detail: "" },
  });

  const merge = candidate.work
    ? await merger.merge(candidate.work, parent, signal)
    : { tree: parent, conflicts: [], resolved: [], failures: [] };
  const conflicts = merge.conflicts.filter((path) => !isProtected(path));
  if (conflicts.length > 0) {
    const reason = `It conflicts with work that landed meanwhile, in ${few(conflicts).join(", ")}.`;
    const detail = clip(merge.failures.join("\n\n"), MAX_DETAIL);
    const collided = conflicts.slice(0, MAX_COLLIDED_PATHS);
    return { refusal: { kind: "conflict", reason, detail, collided } };
  }

  const red = knownRed.filter((id) => !candidate.checks.some((check) => checkId(check) === id));
  const checks = distinct([...candidate.checks, ...planChecks]);
  const message = withReceipt(candidate.message, { ...candidate.author, checks, red, setup });
  // A candidate rarely edits a protected file, so its commit is made at once, while the changes are
  // read.
  const [all, whole] = await Promise.all([
    changesBetween(repository, parent, merge.tree),
    candidate.work ? tools.commit(merge.tree, parent, message, undefined, merged) : parent,
  ]);
  const undone = all.filter(({ path }) => isProtected(path));
  const changes = all.filter(({ path }) => !isProtected(path));
  const dropped = undone.map(({ path }) => path);
  if (changes.length === 0 && dropped.length > 0 && !candidate.mayBeEmpty) {
    return refuse(
      "empty",
      `The agent changed only ${dropped.join(" and ")}, which this step has no \`step-edits:\` for.`,
    );
  }
  const duplicate = await refuseDuplicateMigrations(repository, {
    base: candidate.work?.base ?? parent,
    parent,
    tree: merge.tree,
    changes: changes.filter(({ path }) => !allowed(path)),
  });
  if (duplicate) return { refusal: duplicate };

  const commitOfChanges = async () =>
    undone.length > 0
      ? tools.commit(await treeWith(repository, merge.tree, undoing(undone)), parent, message)
      : whole;
  const [commit, inspection] = await Promise.all([
    changes.length > 0 ? commitOfChanges() : parent,
    guards.inspect(parent, changes, tools.commands()),
  ]);
  const suspects = candidate.testEditsApproved
    ? []
    : inspection.edits.filter(({ path }) => !allowed(path));
  const originals = await puttingBack(tools, parent, suspects);
  const putBack = await variantOf(repository, commit, originals);
  // If an allowed edit to a test is kept, that test may need a new helper file.
  const keepsEdits = suspects.length < inspection.edits.length;
  const newTests = inspection.added
    .filter(
      ({ path, isTest }) =>
        isTest && !candidate.testEditsApproved && !allowed(path) && mayActOnTests(path, keepsEdits),
    )
    .map(({ path }) => path);
  return {
    candidate,
    parent,
    commit,
    changes,
    dropped,
    resolved: merge.resolved,
    red,
    inspection,
    unapprovedEdits: suspects,
    originals,
    newTests,
    putBack,
  };
}

/**
 * The edited files with their guarded parts put back as they were, in the form that `variantOf`
 * takes.
 */
export async function puttingBack(
  { guards, commands }: VerifyTools,
  parent: string,
  edits: Change[],
): Promise<Map<string, Entry | null>> {
  const files = new Map<string, Entry | null>();
  for (const edit of edits) files.set(edit.path, await guards.putBack(parent, edit, commands()));
  return files;
}
