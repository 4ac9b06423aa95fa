// A step that landed and was reopened is proved as a whole: its follow-up with its earlier commits.
import type { Repository } from "../../git/repository.ts";
import { changesBetween, entriesAt } from "../../git/trees.ts";
import type { Change, Verification } from "../../rules/verification.ts";

type CommitAndParent = Pick<Verification, "commit" | "parent">;

/**
 * The changes of `latest` and of the step's `earlier` commits, oldest first, as one change. An
 * earlier change to a file that something else has edited since is left out, as undoing it would
 * undo that edit too.
 */
export async function changesOfStep(
  repository: Repository,
  latest: CommitAndParent,
  earlier: CommitAndParent[],
): Promise<Change[]> {
  const own = await changesBetween(repository, latest.parent, latest.commit);
  const all = new Map(own.map((change) => [change.path, change]));
  for (const { parent, commit } of earlier.toReversed()) {
    if (!(await repository.objects.info(commit))) continue;
    const changes = await changesBetween(repository, parent, commit);
    const now = await entriesAt(
      repository,
      latest.commit,
      changes.map(({ path }) => path),
    );
    for (const { path, before, after } of changes) {
      const entry = now.get(path) ?? null;
      const later = all.get(path) ?? { path, before: entry, after: entry };
      if (later.before?.id === after?.id) all.set(path, { ...later, before });
    }
  }
  return [...all.values()].filter(({ before, after }) => before?.id !== after?.id);
}
