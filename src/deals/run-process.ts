// Names one `deal run` for good, so that its claims lapse and its speakers are ended once it has died.
import { endOrphans } from "../process/end.ts";
import { belongsTo } from "../process/marks.ts";
import { processTable } from "../process/table.ts";
import type { Home } from "../store/home.ts";
import { sha256 } from "../text/hash.ts";

const DEALS = "deals";

/** A pid alone would come to name another process. The start time is hashed to fit in a mark. */
function idOf(pid: number): string | null {
  const entry = processTable.find(pid);
  return entry && `${pid}-${sha256(entry.started).slice(0, 12)}`;
}

const isAlive = (id: string) => idOf(Number.parseInt(id, 10)) === id;

function runsWithSpeakers(home: Home): string[] {
  const marks = processTable.list(false).flatMap((entry) => entry.marks);
  const ids = marks
    .filter((mark) => belongsTo(mark, home.owner(DEALS)))
    .map(({ owner }) => owner.split("/")[2] ?? "");
  return [...new Set(ids)];
}

/** The owners of the speakers that dead runs have left. */
export function orphanedSpeakers(home: Home): string[] {
  return runsWithSpeakers(home).flatMap((id) => (isAlive(id) ? [] : home.owner(DEALS, id)));
}

export class DealRunProcess {
  readonly id = idOf(process.pid) ?? String(process.pid);
  /** Of the processes that this run starts. */
  readonly owner: string;
  readonly #home: Home;
  readonly #endings = new Map<string, Promise<unknown>>();

  /** Starts to end the speakers that dead runs have left. */
  constructor(home: Home) {
    this.#home = home;
    this.owner = home.owner(DEALS, this.id);
    for (const id of runsWithSpeakers(home)) this.isAlive(id);
  }

  isAlive(id: string): boolean {
    if (id === this.id || isAlive(id)) return true;
    if (!this.#endings.has(id)) this.#endings.set(id, endOrphans(this.#home.owner(DEALS, id)));
    return false;
  }

  /** Resolves once no speaker of this run, or of a dead one, is left. */
  async release(): Promise<void> {
    await Promise.all([...this.#endings.values(), endOrphans(this.owner)]);
  }
}
