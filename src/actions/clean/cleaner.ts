// Removes processes, refs and folders for `proctor clean`, and reports each. A dry run only
// reports.
import { existsSync, readdirSync, renameSync } from "node:fs";
import path from "node:path";
import { UserError } from "../../errors.ts";
import { attemptRef, deleteRefs, listRefs } from "../../git/branch.ts";
import { Git } from "../../git/git.ts";
import { endOrphans } from "../../process/end.ts";
import { belongsTo } from "../../process/marks.ts";
import { processTable } from "../../process/table.ts";
import { runUtilitySync } from "../../process/utility.ts";
import type { Attempt, RunState } from "../../rules/state.ts";
import type { Store } from "../../store/store.ts";
import { formatBytes } from "../../text/bytes.ts";
import { count } from "../../text/clip.ts";
import { removeFolder } from "../../worktree/remove.ts";
import { runPendingStops } from "../../worktree/services/pending-stops.ts";

const REMOVING_SUFFIX = ".removing";

export class Cleaner {
  readonly store: Store;
  readonly dryRun: boolean;
  readonly say: (line: string) => void;
  readonly #replaced: Set<string>;
  /** Each running process's ownership marks (see process/marks.ts), read when the clean began. */
  readonly #marks = processTable.list(false).map((entry) => entry.marks);
  /** One `Git` for each repository, by its git folder, since many runs share a repository. */
  readonly #gits = new Map<string, Git>();
  #freedBytes = 0;
  #foundAnything = false;

  constructor(store: Store, dryRun: boolean, say: (line: string) => void) {
    this.say = say;
    this.store = store;
    this.dryRun = dryRun;
    this.#replaced = store.replacedRuns();
  }

  isReplaced({ id }: RunState): boolean {
    return this.#replaced.has(id);
  }

  nameOf(state: RunState): string {
    return `${this.isReplaced(state) ? "an earlier run of " : ""}${state.planPath} in ${state.root}`;
  }

  /** Runs the `stop` commands in `records`, which a killed proctor did not get to. */
  async stopServices(records: string[], owner: string, whose: string): Promise<void> {
    if (records.length === 0) return;
    const warnings = this.dryRun ? [] : await runPendingStops(records, owner, process.env);
    for (const warning of warnings) this.say(warning);
    const stopped = records.length - warnings.length;
    if (stopped > 0) this.report("Stopped", "stop", `${count(stopped, "service")} of ${whose}`);
  }

  async endProcesses(owners: string[], whose: string): Promise<void> {
    let ended = 0;
    for (const owner of owners) {
      const found = this.#marks.filter((held) =>
        held.some((mark) => belongsTo(mark, owner)),
      ).length;
      if (found > 0) ended += this.dryRun ? found : await endOrphans(owner);
    }
    if (ended > 0)
      this.report(
        "Ended",
        "end",
        `${ended} leftover ${ended === 1 ? "process" : "processes"} of ${whose}`,
      );
  }

  /**
   * Deletes the refs of `attempts`, and returns how many there were. If git fails, it reports that
   * and returns null.
   */
  async deleteRefs(state: RunState, attempts: Attempt[]): Promise<number | null> {
    const gitDir = this.store.repositoryOf(state);
    if (attempts.length === 0 || !gitDir || !existsSync(gitDir)) return 0;
    const git = this.#gits.get(gitDir) ?? new Git(gitDir, process.env);
    this.#gits.set(gitDir, git);
    const toRemove = new Set(attempts.map(({ serial }) => attemptRef(state.id, serial)));
    try {
      const refs = (await listRefs({ git }, `refs/proctor/attempts/${state.id}/`)).filter((ref) =>
        toRemove.has(ref),
      );
      if (!this.dryRun) await deleteRefs({ git }, refs);
      return refs.length;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.say(`Left the refs of ${this.nameOf(state)}. ${error.message}`);
      return null;
    }
  }

  async remove(folder: string, what: string, isUnused: () => boolean): Promise<void> {
    if (!existsSync(folder)) return;
    const bytes = await this.removeIf([folder], () => existsSync(folder) && isUnused());
    if (bytes === null) this.say(`Kept ${what}, which a run may be using.`);
    else this.report("Removed", "remove", `${what} (${formatBytes(bytes)})`);
  }

  /**
   * Removes `folders` if `release` returns true. Returns the bytes freed, or else null. The folders
   * are renamed under the store's lock, which a run also needs in order to start, so no run can
   * begin to use one while it is being removed.
   */
  async removeIf(folders: string[], release: () => boolean): Promise<number | null> {
    const toRemove = this.store.atomically(() =>
      release()
        ? folders.filter((folder) => existsSync(folder)).map((folder) => this.#moveAside(folder))
        : null,
    );
    if (!toRemove) return null;
    let bytes = 0;
    for (const folder of toRemove) {
      bytes += diskUsage(folder);
      if (!this.dryRun) await removeFolder(folder);
    }
    this.#freedBytes += bytes;
    return bytes;
  }

  /** Removes what an earlier clean had moved aside in `parent` when it was cut short. */
  async finishRemovals(parent: string): Promise<void> {
    if (this.dryRun || !existsSync(parent)) return;
    for (const name of readdirSync(parent))
      if (name.endsWith(REMOVING_SUFFIX)) await removeFolder(path.join(parent, name));
  }

  report(did: string, would: string, what: string): void {
    this.#foundAnything = true;
    this.say(`${this.dryRun ? `Would ${would}` : did} ${what}.`);
  }

  /** Null if nothing was found to clean. */
  get freedBytes(): number | null {
    return this.#foundAnything ? this.#freedBytes : null;
  }

  #moveAside(folder: string): string {
    if (this.dryRun) return folder;
    const aside = `${folder}.${process.pid}${REMOVING_SUFFIX}`;
    renameSync(folder, aside);
    return aside;
  }
}

/** `du` gives a total even when it cannot read every part. */
function diskUsage(folder: string): number {
  return (Number.parseInt(runUtilitySync("du", ["-sk", folder]).stdout, 10) || 0) * 1024;
}
