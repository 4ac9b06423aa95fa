// The runs of a whole store, and what they need, for the front ends that stay up. The work grows
// with what is shown: only a listed run is looked up in git, and only an unfinished one is read.
import type { Usage } from "../rules/claims.ts";
import type { RunIdentity, RunState } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import type { Store } from "../store/store.ts";
import type { JournalCache } from "./journal-cache.ts";
import { type Needs, needsOf } from "./needs.ts";
import { projectNames } from "./project-names.ts";
import { type RunSummary, runSummary } from "./run.ts";
import { damagedState, damagedStatus } from "./status.ts";
import { type SpendPoint, spendOverTime, spentSince } from "./timeline.ts";

const DAY_MS = 86_400_000;

export interface RunInList extends RunSummary {
  /** What the run has spent in the last 24 hours. */
  lastDay: Usage;
}

export class RunList {
  readonly #store: Store;
  readonly #journalCache: JournalCache;
  /** Keyed by status object, which stays the same until its run changes. */
  readonly #summaries = new WeakMap<RunStatus, { summary: RunSummary; spend: SpendPoint[] }>();
  /** By run id, the needs of the runs that are not up. Those change only with their facts. */
  readonly #needs = new Map<string, { stamp: string; needs: Needs }>();

  constructor(store: Store, journalCache: JournalCache) {
    this.#store = store;
    this.#journalCache = journalCache;
  }

  /** The name by which views call the repository of the run with this `root`. */
  projectAt(root: string): string {
    return projectNames([root, ...this.#store.roots()]).get(root) ?? root;
  }

  /** The `limit` runs that were started or resumed last, the latest first. */
  runs(limit = Infinity): RunInList[] {
    const all = this.#store.allRuns();
    const names = projectNames(all.map(({ root }) => root));
    const shown = all.slice(0, limit);
    const statuses = this.#journalCache.statuses(shown, (state, status) =>
      this.#summarise(state, status),
    );
    return statuses.map((status, index) => {
      const run = shown[index] as RunIdentity;
      const { summary, spend } = this.#summaryOf(run, status);
      const lastDay = spentSince(Date.now() - DAY_MS, spend, summary);
      return { ...summary, project: names.get(run.root) ?? summary.project, lastDay };
    });
  }

  /** What all runs need. A run that has completed, or has been replaced, needs nothing. */
  needs(): Needs {
    const names = projectNames(this.#store.roots());
    const each = this.#store.unfinishedRuns().map((run) => this.#needsOf(run, names.get(run.root)));
    return {
      waiting: each.flatMap(({ waiting }) => waiting),
      stuck: each.flatMap(({ stuck }) => stuck),
      redoing: each.flatMap(({ redoing }) => redoing),
    };
  }

  #summaryOf(run: RunIdentity, status: RunStatus) {
    const known = this.#summaries.get(status);
    if (known) return known;
    const journal = status.damaged ? null : this.#journalCache.journal(run.id);
    return this.#summarise(journal?.state ?? damagedState(run), status);
  }

  #summarise(state: RunState, status: RunStatus) {
    const entry = { summary: runSummary(state, status), spend: spendOverTime(state) };
    this.#summaries.set(status, entry);
    return entry;
  }

  #needsOf(run: RunIdentity, project: string | undefined): Needs {
    const stamp = `${this.#store.latestFact(run)} ${project}`;
    const known = this.#needs.get(run.id);
    if (known?.stamp === stamp) return known.needs;
    const journal = this.#journalCache.journalOrDamage(run);
    if (journal instanceof Error)
      return needsOf(damagedState(run), damagedStatus(run, journal), project);
    const status = journal.status();
    const needs = needsOf(journal.state, status, project);
    if (status.state !== "running") this.#needs.set(run.id, { stamp, needs });
    return needs;
  }
}
