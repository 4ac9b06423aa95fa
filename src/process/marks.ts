import { randomBytes } from "node:crypto";

const PREFIX = "PROCTOR_MARK_";

/**
 * An environment variable that every descendant of a process inherits, so that it can be found even
 * after leaving its process group. Each mark has its own name, so that marks nest when proctor runs
 * under proctor.
 */
export interface ProcessMark {
  name: string;
  /** The store and run that the process belongs to, as a path such as `STORE/RUN`. */
  owner: string;
}

export function newMark(owner: string): ProcessMark {
  return { name: PREFIX + randomBytes(8).toString("hex").toUpperCase(), owner };
}

const MARK = new RegExp(`(${PREFIX}[0-9A-F]{16})=([\\w/-]+)`, "g");

/** The marks in a process's environment, however its entries are separated. */
export function marksIn(environment: string): ProcessMark[] {
  return [...environment.matchAll(MARK)].map(([, name = "", owner = ""]) => ({ name, owner }));
}

export function belongsTo(mark: ProcessMark, owner: string): boolean {
  return mark.owner === owner || mark.owner.startsWith(`${owner}/`);
}
