// The merges that the dashboard has asked for. A merge's checks may outlast any request, and the
// page that asked, so it runs in the server and the page polls its progress.
import path from "node:path";
import { type MergeResult, merge } from "../actions/merge/merge.ts";
import { environmentFor } from "../config/credential-names.ts";
import { withCheckout } from "../context/command-context.ts";
import { messageOf, UserError } from "../errors.ts";
import type { RunState } from "../rules/state.ts";
import { requireVersion, runVersion } from "../rules/version.ts";
import { REPLACED } from "../rules/wording.ts";
import type { Store } from "../store/store.ts";

/** How to merge, and what the page showed when the person asked. */
export interface MergeOrder {
  squash: boolean;
  version: string;
  /** The commit whose change was on the screen. */
  tip: string;
  into: string;
}

export interface MergeJob extends MergeOrder {
  startedAt: number;
  endedAt: number | null;
  /** Set once checks have begun to run on the merged tree. */
  checks?: number;
  result?: MergeResult;
  /** Why it ended without a result. */
  error?: string;
}

export class Merges {
  readonly #store: Store;
  readonly #onFault: (error: unknown) => void;
  readonly #stop = new AbortController();
  /** The latest merge of each run. */
  readonly #jobs = new Map<string, MergeJob>();
  /** By checkout, since two merges into one branch cannot both succeed. */
  readonly #underWay = new Map<string, Promise<void>>();

  constructor(store: Store, onFault: (error: unknown) => void) {
    this.#store = store;
    this.#onFault = onFault;
  }

  latest(run: string): MergeJob | null {
    return this.#jobs.get(run) ?? null;
  }

  start(state: RunState, order: MergeOrder): void {
    const { id, root } = state;
    if (this.#store.isReplaced(state)) throw new UserError(REPLACED);
    requireVersion("the run", order.version, runVersion(state));
    if (this.#underWay.has(root))
      throw new UserError("A merge into this checkout is under way; wait for its result.");
    const job: MergeJob = { ...order, startedAt: Date.now(), endedAt: null };
    this.#jobs.set(id, job);
    const ended = this.#merge(state, job)
      .then((result) => Object.assign(job, { result }))
      .catch((error) => {
        if (!(error instanceof UserError || this.#stop.signal.aborted)) this.#onFault(error);
        job.error = messageOf(error);
      })
      .then(() => {
        job.endedAt = Date.now();
        this.#underWay.delete(root);
      });
    this.#underWay.set(root, ended);
  }

  /** Ends the checks that are running. Their merges then change nothing. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await Promise.all(this.#underWay.values());
  }

  #merge({ id, root, planPath, options }: RunState, job: MergeJob): Promise<MergeResult> {
    return withCheckout(root, (repository) =>
      merge(
        { store: this.#store, repository, plan: path.resolve(root, planPath) },
        {
          squash: job.squash,
          flags: {},
          env: environmentFor(options, process.env).env,
          signal: this.#stop.signal,
          onChosen(state, into) {
            requireVersion("the run", `${id} ${job.version}`, `${state.id} ${runVersion(state)}`);
            requireVersion("the run's branch", job.tip, state.tip);
            requireVersion("the branch that is checked out", job.into, into);
          },
          onVerifying: (checks) => Object.assign(job, { checks }),
        },
      ),
    );
  }
}
