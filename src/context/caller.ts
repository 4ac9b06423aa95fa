import { UserError } from "../errors.ts";
import { belongsTo } from "../process/marks.ts";
import { processTable } from "../process/table.ts";
import type { Home } from "../store/home.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";

/** The owner of the notify command, which is the person's own and may answer for them. */
export const NOTIFIER = "notify";

/**
 * Whether one of this store's agents or checks started this process, going by the marks on it and on its ancestors.
 * That stops an agent which tries the obvious. Only `--sandbox` stops one that hides.
 */
export function startedByARun(home: Home, supervisor?: number): boolean {
  for (let entry = processTable.find(process.pid); entry; entry = processTable.find(entry.parent)) {
    if (entry.marks.some((mark) => belongsTo(mark, home.id))) return true;
    // This finds one that has cleared its environment.
    if (entry.parent === supervisor) return !entry.marks.some((mark) => belongsTo(mark, NOTIFIER));
  }
  return false;
}

/** Whether an agent or check started this process, counting descendants of the run's supervisor. */
export function isAgent(store: Store, journal: Journal): boolean {
  return startedByARun(store.home, journal.isLive() ? journal.state.supervisor?.pid : undefined);
}

export function requirePerson(store: Store, journal: Journal): void {
  if (!isAgent(store, journal)) return;
  throw new UserError(
    "Only a person can do this, and this command was started by one of proctor's agents or checks.",
  );
}
