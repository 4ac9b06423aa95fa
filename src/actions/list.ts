// `proctor list`: the runs of one repository.
import type { CommandContext } from "../context/command-context.ts";
import { readBranches } from "../git/placement.ts";
import { batchesOf, damagedStatus, statusesOf } from "../queries/status.ts";
import { titleOf } from "../rules/plan-match.ts";
import type { RunStatus } from "../rules/status.ts";

export interface ListedRun {
  status: RunStatus;
  /** The plan's first heading, which tells apart the runs that have used one file. */
  title: string | null;
  /** When the run last did something, in milliseconds since 1970. */
  updatedAt: number;
}

/** Newest first, with the runs that a later one of the same plan has replaced. */
export function listRuns(context: CommandContext): ListedRun[] {
  const { store, repository } = context;
  const branches = readBranches(repository.git);
  const runs = store.allRuns().filter((run) => store.repositoryOf(run) === repository.gitDir);
  return batchesOf(runs).flatMap((batch) => {
    const opened = batch.map((run) => ({ run, journal: store.journalOrDamage(run) }));
    const journals = opened.flatMap(({ journal }) => (journal instanceof Error ? [] : journal));
    const statuses = statusesOf(context, journals, branches);
    return opened.map(({ run, journal }) => {
      if (journal instanceof Error)
        return { status: damagedStatus(run, journal), title: null, updatedAt: 0 };
      const { filePlan, updatedAt } = journal.state;
      const status = statuses[journals.indexOf(journal)] as RunStatus;
      return { status, title: titleOf(filePlan) ?? null, updatedAt };
    });
  });
}
