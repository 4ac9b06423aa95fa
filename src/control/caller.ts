import { belongsTo } from "../process/marks.ts";
import { processTable } from "../process/table.ts";
import type { Home } from "../store/home.ts";

/**
 * Whether one of this store's agents or checks started this process, going by the marks on it and on its ancestors.
 * That stops an agent which tries the obvious. Only `--sandbox` stops one that hides.
 */
export function startedByARun(home: Home, supervisor: number | undefined): boolean {
  for (let entry = processTable.find(process.pid); entry; entry = processTable.find(entry.parent)) {
    if (entry.marks.some((mark) => belongsTo(mark, home.id))) return true;
    // A supervisor gives each agent and check a process group of its own, and gives none to the notify command.
    if (entry.parent === supervisor && entry.group === entry.pid) return true;
  }
  return false;
}
