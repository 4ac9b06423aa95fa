// `proctor clean`: removes what runs have left behind and no longer need, in every repository.
import { spawnSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { UserError } from "../errors.ts";
import { attemptRef, deleteRefs, listRefs } from "../git/branch.ts";
import { openRepository } from "../git/repository.ts";
import { endOrphans } from "../process/end.ts";
import { belongsTo } from "../process/marks.ts";
import { processTable } from "../process/table.ts";
import type { RunState } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import { Store } from "../store/store.ts";
import { count } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { removeFolder } from "../worktree/remove.ts";
import { tenantsIn } from "../worktree/tenants.ts";
import { carryOnCommand } from "./advice.ts";
import { formatBytes } from "./bytes.ts";

export async function cleanCommand({ dryRun = false }: { dryRun?: boolean }): Promise<number> {
  const store = new Store(process.env);
  try {
    await new Cleaner(store, dryRun).clean();
    return 0;
  } finally {
    store.close();
  }
}

class Cleaner {
  readonly #store: Store;
  readonly #dryRun: boolean;
  /** The marks of each process, as they were when the clean began. */
  readonly #marks = processTable.list(false).map((entry) => entry.marks);
  #freedBytes = 0;
  #foundAnything = false;

  constructor(store: Store, dryRun: boolean) {
    this.#store = store;
    this.#dryRun = dryRun;
  }

  async clean(): Promise<void> {
    const store = this.#store;
    for (const run of store.allRuns()) {
      const journal = store.journal(run);
      if (journal.isLive()) {
        say(`Left ${nameOf(journal.state)} alone: it is running.`);
        continue;
      }
      // Only the starts that are known to be over: the run may be resumed at any moment.
      const starts = Array.from({ length: journal.state.epoch }, (_, index) => store.home.owner(run.id, index + 1));
      await this.#endProcesses(starts, nameOf(journal.state));
      await this.#removeWorktrees(journal);
      await this.#deleteLandedRefs(journal.state);
    }
    const tenants = () => tenantsIn(store.home.worktrees());
    for (const { name, kind, isLive } of tenants()) {
      if (isLive()) continue;
      const what = kind === "worker" ? "a worker that was killed" : "an interrupted audit, sync or draft";
      await this.#endProcesses([store.home.owner(name)], what);
      await this.#remove(store.home.worktrees(name), `the worktrees of ${what}`, () => !isLive());
    }
    const allIsQuiet = () =>
      !store.allRuns().some((run) => store.journal(run).isLive()) && !tenants().some(({ isLive }) => isLive());
    await this.#remove(store.home.installs, "the install cache", allIsQuiet);
    await this.#remove(store.home.clones, "the workers' clones", allIsQuiet);

    if (!this.#foundAnything) say("There is nothing to clean.");
    else say(`${this.#dryRun ? "Would free" : "Freed"} ${formatBytes(this.#freedBytes)}.`);
  }

  async #endProcesses(owners: string[], whose: string): Promise<void> {
    let ended = 0;
    for (const owner of owners) {
      const found = this.#marks.filter((held) => held.some((mark) => belongsTo(mark, owner))).length;
      if (found > 0) ended += this.#dryRun ? found : await endOrphans(owner);
    }
    if (ended > 0)
      this.#report("Ended", "end", `${ended} leftover ${ended === 1 ? "process" : "processes"} of ${whose}`);
  }

  async #removeWorktrees(journal: Journal): Promise<void> {
    const { id, records } = journal.state;
    const folder = this.#store.home.worktrees(id);
    const what = `the worktrees of ${nameOf(journal.state)}`;
    if (existsSync(folder) && [...records.values()].some(({ open }) => open)) {
      say(`Kept ${what}: it was interrupted, and they may hold edits that have not landed.`);
      say(`  To resume it: ${carryOnCommand(journal.state)}`);
      return;
    }
    const { epoch } = journal.state;
    await this.#remove(folder, what, () => isStillDown(journal) && journal.state.epoch === epoch);
  }

  async #deleteLandedRefs(state: RunState): Promise<void> {
    const landed = new Set(
      state.landings.flatMap(({ step, attempt }) => {
        const serial = state.records.get(step)?.attempts[attempt - 1]?.serial;
        return serial === undefined ? [] : attemptRef(state.id, serial);
      }),
    );
    if (landed.size === 0 || !existsSync(state.root)) return;
    try {
      const repository = await openRepository(state.root, process.env);
      const refs = (await listRefs(repository, `refs/proctor/attempts/${state.id}/`)).filter((ref) => landed.has(ref));
      if (refs.length === 0) return;
      if (!this.#dryRun) await deleteRefs(repository, refs);
      this.#report("Deleted", "delete", `the refs of ${count(refs.length, "landed attempt")} of ${nameOf(state)}`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      say(`Left the refs of ${nameOf(state)}. ${error.message}`);
    }
  }

  /** A run starts under the store's lock, so a folder that is moved aside under that lock cannot be in use. */
  async #remove(folder: string, what: string, isUnused: () => boolean): Promise<void> {
    const aside = `${folder}.removing`;
    if (!this.#dryRun) await removeFolder(aside); // An earlier clean may have been cut short.
    if (!existsSync(folder)) return;
    const unused = this.#store.atomically(() => {
      if (!existsSync(folder) || !isUnused()) return false;
      if (!this.#dryRun) renameSync(folder, aside);
      return true;
    });
    if (!unused) return say(`Kept ${what}, which a run may be using.`);

    const bytes = diskUsage(this.#dryRun ? folder : aside);
    if (!this.#dryRun) await removeFolder(aside);
    this.#freedBytes += bytes;
    this.#report("Removed", "remove", `${what} (${formatBytes(bytes)})`);
  }

  #report(did: string, would: string, what: string): void {
    this.#foundAnything = true;
    say(`${this.#dryRun ? `Would ${would}` : did} ${what}.`);
  }
}

function isStillDown(journal: Journal): boolean {
  journal.refresh();
  return !journal.isLive();
}

function nameOf({ planPath, root }: RunState): string {
  return `${planPath} in ${root}`;
}

function say(line: string): void {
  console.log(printable(line));
}

/** `du` gives a total even when it cannot read every part. */
function diskUsage(folder: string): number {
  return (Number.parseInt(spawnSync("du", ["-sk", folder], { encoding: "utf8" }).stdout, 10) || 0) * 1024;
}
