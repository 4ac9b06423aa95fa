// Identifies one `proctor deal run` process, so that after it dies its claims expire and the
// speaker processes that it left are ended.
import { endOrphans } from "../process/end.ts";
import { belongsTo } from "../process/marks.ts";
import { processTable } from "../process/table.ts";
import type { Home } from "../store/home.ts";
import { sha256 } from "../text/hash.ts";

const DEALS = "deals";

/** A process's id: its pid, which may be reused, and a short hash of its start time. */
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

/** The owner labels of the speaker processes that dead runs have left behind. */
export function orphanedSpeakers(home: Home): string[] {
  return runsWithSpeakers(home).flatMap((id) => (isAlive(id) ? [] : home.owner(DEALS, id)));
}

export class DealRunProcess {
  readonly id = idOf(process.pid) ?? String(process.pid);
  /** The owner label put on every process that this run starts. */
  readonly owner: string;
  readonly #home: Home;
  readonly #endings = new Map<string, Promise<unknown>>();

  /** Also begins to end the speaker processes that dead runs have left behind. */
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

  /** Ends this run's speaker processes, and waits for those of dead runs to end too. */
  async release(): Promise<void> {
    await Promise.all([...this.#endings.values(), endOrphans(this.owner)]);
  }
}
