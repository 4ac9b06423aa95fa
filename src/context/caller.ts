// Tells a person from one of proctor's own agents, which may not steer or approve.
import { UserError } from "../errors.ts";
import { belongsTo } from "../process/marks.ts";
import { processTable } from "../process/table.ts";
import type { Home } from "../store/home.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";

/**
 * The ownership mark of the `--notify` command. That command is the person's own, so it may steer.
 */
export const NOTIFIER = "notify";

/**
 * Whether one of this store's agents or checks started this process, judged by the ownership marks
 * on it and its ancestors. An agent that hides on purpose is stopped only by `--sandbox`.
 */
export function startedByARun(home: Home, supervisor?: number): boolean {
  for (let entry = processTable.find(process.pid); entry; entry = processTable.find(entry.parent)) {
    if (entry.marks.some((mark) => belongsTo(mark, home.id))) return true;
    // A child of the supervisor is an agent or check even if it has cleared its environment.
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
