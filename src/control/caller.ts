import { UserError } from "../errors.ts";
import { belongsTo, marksIn } from "../process/marks.ts";
import { type ProcessEntry, processTable } from "../process/table.ts";
import type { Home } from "../store/home.ts";

/**
 * Refuses a caller that one of this store's agents or checks started, going by the marks on it and on its ancestors.
 * That stops an agent which tries the obvious. Only `--sandbox` stops one that hides.
 */
export function refuseAgents(home: Home, env: NodeJS.ProcessEnv, supervisors: number[]): void {
  const marks = marksIn(
    Object.entries(env)
      .map(([name, value]) => `${name}=${value}`)
      .join("\0"),
  );
  let started = false;
  for (
    let entry: ProcessEntry | null = processTable.find(process.pid);
    entry;
    entry = processTable.find(entry.parent)
  ) {
    marks.push(...entry.marks);
    // A supervisor gives each agent and check a process group of its own, and gives none to the notify command.
    started ||= supervisors.includes(entry.parent) && entry.group === entry.pid;
  }
  if (started || marks.some((mark) => belongsTo(mark, home.id))) {
    throw new UserError(
      "Only a person can do this, and this command was started by one of proctor's agents or checks.",
    );
  }
}
