// Caches the journals and statuses of all runs, for `watch` and the server, which stay up.

import { existsSync } from "node:fs";
import { Git, GitError } from "../git/git.ts";
import { branchesOf, type Ref, readBranches } from "../git/placement.ts";
import type { RunIdentity, RunState } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import { StoreDamaged } from "../store/database.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { sha256 } from "../text/hash.ts";
import { batchesOf, damagedStatus, statusesOf } from "./status.ts";

/**
 * How often the store is polled. SQLite does not announce another process's commits, and a
 * supervisor's death commits nothing. One poll takes microseconds.
 */
const POLL_STORE_MS = 200;
/** Branches are polled less often, because reading them starts a git process. */
const POLL_BRANCHES_MS = 2000;
const JOURNALS_KEPT = 32;

/** A checkout's branches at one moment. Null if it cannot be read. */
type BranchSnapshot = { git: Git; branches: Ref[]; stamp: string } | null;

type BranchNames = Parameters<typeof branchesOf>[0];

interface KnownStatus {
  status: RunStatus;
  /** What it was worked out from. A damaged run has none, and so is read again each time. */
  basis?: { names: BranchNames; stamp: string };
}

export class JournalCache {
  readonly #store: Store;
  /** The open journals by run id, with the most recently used last. */
  readonly #journals = new Map<string, Journal>();
  readonly #statuses = new Map<string, KnownStatus>();
  readonly #gits = new Map<string, Git>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** A run's journal, brought up to date. */
  journal(id: string): Journal | undefined {
    const run = this.#store.run(id);
    const journal = run && (this.#journals.get(id) ?? this.#store.journal(run));
    this.#journals.delete(id);
    if (!journal) return undefined;
    this.#journals.set(id, journal);
    // The journal of a run that is up is kept, so that `watch` notices if its process dies.
    if (this.#journals.size > JOURNALS_KEPT) {
      const [oldest = ""] = [...this.#journals].find(([, one]) => !one.isLive()) ?? [];
      this.#journals.delete(oldest);
    }
    journal.refresh();
    return journal;
  }

  /** As `journal`, for a caller that goes on to other runs if this one's record is damaged. */
  journalOrDamage(run: RunIdentity): Journal | StoreDamaged {
    try {
      return this.journal(run.id) ?? this.#store.journal(run);
    } catch (error) {
      if (error instanceof StoreDamaged) return error;
      throw error;
    }
  }

  status(journal: Journal): RunStatus {
    return journal.isLive() ? journal.status() : (this.statuses([journal.state])[0] as RunStatus);
  }

  /**
   * The status of each of `runs`: by default all, the most recently started first. A status is
   * recomputed only if the run is up, or its facts or its own branches have changed. `onRead` is
   * then given it, with the run's state, which is not kept.
   */
  statuses(
    runs = this.#store.allRuns(),
    onRead?: (state: RunState, status: RunStatus) => void,
  ): RunStatus[] {
    const byFolder = new Map<string, RunIdentity[]>();
    for (const run of runs) {
      const folder = existsSync(run.root) ? run.root : (this.#store.repositoryOf(run) ?? run.root);
      if (!byFolder.get(folder)?.push(run)) byFolder.set(folder, [run]);
    }
    for (const [folder, all] of byFolder) {
      const snapshot = this.#read(folder);
      const stale = all.filter((run) => !this.#isCurrent(run, snapshot));
      for (const batch of batchesOf(stale)) this.#update(batch, snapshot, onRead);
    }
    return runs.map(({ id }) => (this.#statuses.get(id) as KnownStatus).status);
  }

  /**
   * Calls `listener` after each change to the store, and after a run that was looked at dies or its
   * branches move.
   */
  watch(listener: () => void): () => void {
    const stops = [
      poll(POLL_STORE_MS, listener, () => {
        const live = [...this.#journals.values()].filter((journal) => journal.isLive());
        return `${this.#store.revision()} ${live.map(({ state }) => state.id).sort()}`;
      }),
      poll(POLL_BRANCHES_MS, listener, () =>
        [...this.#gits.keys()].map((folder) => this.#read(folder)?.stamp).join(),
      ),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }

  #isCurrent(run: RunIdentity, snapshot: BranchSnapshot): boolean {
    const { status, basis } = this.#statuses.get(run.id) ?? {};
    if (!basis || status?.state === "running") return false;
    return basis.stamp === this.#stamp(run, this.#store.latestFact(run), basis.names, snapshot);
  }

  #stamp(run: RunIdentity, seq: number, names: BranchNames, snapshot: BranchSnapshot): string {
    const branches = snapshot && branchesOf(names, snapshot.branches);
    return JSON.stringify([seq, this.#store.isReplaced(run), branches]);
  }

  #update(
    runs: RunIdentity[],
    snapshot: BranchSnapshot,
    onRead?: (state: RunState, status: RunStatus) => void,
  ): void {
    const journals = runs.flatMap((run) => {
      const journal = this.journalOrDamage(run);
      if (!(journal instanceof Error)) return journal;
      this.#statuses.set(run.id, { status: damagedStatus(run, journal) });
      return [];
    });
    const placed = this.#place(journals, snapshot);
    for (const [index, journal] of journals.entries()) {
      const { state, seq } = journal;
      const status = placed?.[index] ?? unplacedStatus(journal);
      status.replaced = this.#store.isReplaced(state);
      if (status.replaced) status.resumable = false;
      const names = { branch: state.branch, baseBranch: state.baseBranch, merging: state.merging };
      const stamp = this.#stamp(state, seq, names, placed && snapshot);
      this.#statuses.set(state.id, { status, basis: { names, stamp } });
      onRead?.(state, status);
    }
  }

  /** Null if the repository cannot be read. */
  #place(journals: Journal[], repository: BranchSnapshot): RunStatus[] | null {
    try {
      const store = this.#store;
      return repository && statusesOf({ store, repository }, journals, repository.branches);
    } catch (error) {
      if (error instanceof GitError) return null;
      throw error;
    }
  }

  #read(folder: string): BranchSnapshot {
    if (!existsSync(folder)) return null;
    const git = this.#gits.get(folder) ?? new Git(folder, process.env);
    this.#gits.set(folder, git);
    try {
      const branches = readBranches(git);
      return { git, branches, stamp: sha256(JSON.stringify(branches)) };
    } catch (error) {
      if (error instanceof GitError) return null;
      throw error;
    }
  }
}

function unplacedStatus(journal: Journal): RunStatus {
  const { root, branch } = journal.state;
  const status = journal.status();
  const warning = `${root} cannot be read, so ${branch} may have changed since.`;
  return { ...status, warnings: [...status.warnings, warning] };
}

function poll(everyMs: number, onChange: () => void, look: () => string): () => void {
  let seen = look();
  const timer = setInterval(() => {
    const now = look();
    if (now === seen) return;
    seen = now;
    onChange();
  }, everyMs);
  return () => clearInterval(timer);
}
