import os from "node:os";
import path from "node:path";
import { ignoring } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import type { ProcessResult, ProcessSpec } from "../process/run.ts";
import { type GitDirTemplate, innerTemplate } from "./inner-repository.ts";
import { type Provisioner, SetupError, type WorktreePaths } from "./provisioner.ts";
import type { SandboxAccess } from "./sandbox/policy.ts";
import { NO_SERVICES, type RunningServices, type Services } from "./services/services.ts";
import { CHECKOUT_CORES, CHECKOUT_WORKERS, treeReaders, Worktree } from "./worktree.ts";

/** Runs a process that is to work only in the given worktrees. */
export type WorktreeLauncher = (
  spec: Omit<ProcessSpec, "owner"> & { needs?: SandboxAccess },
  ...worktrees: WorktreePaths[]
) => Promise<ProcessResult>;

export interface WorktreeRequest {
  commit: string;
  /** The worktree's HEAD, if not `commit`. The files of `commit` then show as uncommitted edits. */
  head?: string;
  signal: AbortSignal;
  /** The path that the checkout must have, under a `newFolder`. Such a worktree is not reused. */
  at?: string;
  /** Keeps the services of proctor.toml up during the work. */
  withServices?: boolean;
}

/** What a new worktree is to hold. */
type Contents = Pick<WorktreeRequest, "commit" | "head">;

interface Waiter {
  request: WorktreeRequest;
  since: number;
  give(worktree: Worktree): void;
}

/** Uses that are expected soon, and for which worktrees are made ahead. */
interface Forecast {
  commit: string;
  count: number;
  /** Resolves if set-up may run in those worktrees. */
  maySetUp: Promise<unknown>;
}

/**
 * How many worktrees a pool checks out at once. More would compete for the cores, and the first would
 * only be ready later.
 */
const CHECKOUTS_AT_ONCE = Math.ceil(CHECKOUT_CORES / CHECKOUT_WORKERS);

/**
 * Reuses worktrees, since a reset is many times cheaper than a new checkout. A caller gets whichever
 * is free first, a used worktree or a new one, and the pool grows only while callers are waiting. So
 * in a large repository, short jobs share a few worktrees. Agents and checks never share a pool.
 */
export class WorktreePool {
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #role: WorktreePaths["role"];
  readonly #provisioner: Provisioner;
  readonly #services: Services | undefined;
  readonly #readers: ReturnType<typeof treeReaders>;
  readonly #closed = new AbortController();
  /** The worktree to hand out next is last. */
  readonly #idle: Worktree[] = [];
  readonly #waiting: Waiter[] = [];
  /** The work on new worktrees, and on those that `prepareFor` is moving. */
  readonly #creations = new Set<Promise<unknown>>();
  readonly #moves = new Set<Promise<unknown>>();
  /** What each new worktree holds, until it is first used. */
  readonly #unused = new Map<Worktree, Contents & { isSetUp: boolean }>();
  #forecast: Forecast | undefined;
  #size = 0;
  #checkouts = 0;
  /** How long the latest checkout took. */
  #checkoutMs = 0;
  #growthTimer: NodeJS.Timeout | undefined;
  #template: Promise<GitDirTemplate> | undefined;
  #folderCount = 0;

  constructor(
    repository: Repository,
    folder: string,
    role: WorktreePaths["role"],
    provisioner: Provisioner,
    services?: Services,
  ) {
    this.#repository = repository;
    this.#folder = folder;
    this.#role = role;
    this.#provisioner = provisioner;
    this.#services = services;
    this.#readers = treeReaders(repository);
  }

  /**
   * Calls `work` with a worktree that holds the commit and what set-up makes for it, and nothing
   * else.
   */
  async use<T>(
    request: WorktreeRequest,
    work: (worktree: Worktree, services: RunningServices) => Promise<T>,
  ): Promise<T> {
    const { signal, at, withServices } = request;
    const worktree = at ? this.#newWorktree(at) : await this.#take(request);
    if (this.#role === "agent") worktree.stopSignal = signal;
    try {
      await this.#fill(worktree, request);
      if (!withServices || !this.#services) return await work(worktree, NO_SERVICES);
      return await this.#services.during(worktree, request, (up) => work(worktree, up));
    } finally {
      worktree.stopSignal = undefined;
      if (at) this.#services?.releasePorts(worktree.paths);
      else if (!worktree.holdsWork && !worktree.wasGitKilled) this.#idle.push(worktree);
      this.#dispatch();
    }
  }

  /** Adds a worktree of `commit` that is set up and ready for use. Throws if that fails. */
  addSpare(commit: string, signal: AbortSignal): Promise<void> {
    return this.#create({ commit }, signal, Promise.resolve());
  }

  /**
   * Has worktrees ready for the next uses, in the background. If that fails, `use` meets the error
   * again.
   */
  expect(forecast: Forecast): void {
    this.#forecast = { ...forecast };
    this.#dispatch();
  }

  /**
   * Starts moving an idle worktree to `tree`, which is likely to be needed next.
   */
  prepareFor(tree: string): void {
    const worktree = this.#idle.pop();
    if (!worktree) return;
    this.#unused.delete(worktree);
    this.#track(this.#moves, worktree.prepareFor(tree), () => this.#idle.push(worktree));
  }

  /** Stops making worktrees ahead of need. Resolves once nothing runs in the background. */
  async close(): Promise<void> {
    this.#forecast = undefined;
    this.#closed.abort();
    await Promise.all([...this.#creations, ...this.#moves]);
  }

  /** The path of an unused folder that is removed together with the pool. */
  newFolder(name: string): string {
    return path.join(this.#folder, `${name}-${++this.#folderCount}`);
  }

  async #fill(worktree: Worktree, { commit, head = commit, signal }: WorktreeRequest) {
    const made = this.#unused.get(worktree);
    this.#unused.delete(worktree);
    const isCheckedOut = made?.commit === commit && made.head === head;
    if (isCheckedOut && made.isSetUp) return;
    const template = this.#innerTemplate();
    await this.#services?.assignVariables(worktree.paths);
    try {
      if (!isCheckedOut) await worktree.reset(commit, head, template);
      await worktree.provide(this.#provisioner, commit, signal);
    } catch (error) {
      if (!(error instanceof SetupError) || head === commit) throw error;
      // The edits broke set-up, and only an agent can fix them. Give the agent the dependencies
      // from before the edits.
      await worktree.reset(head, head, template);
      await worktree.provide(this.#provisioner, head, signal);
      await worktree.reset(commit, head, template);
    }
  }

  async #take(request: WorktreeRequest): Promise<Worktree> {
    // A worktree that is being moved will need the least work.
    if (this.#moves.size > 0) await Promise.race(this.#moves);
    if (this.#forecast && --this.#forecast.count === 0) this.#forecast = undefined;
    const { commit, head = commit, signal } = request;
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        reject(signal.reason);
      };
      const give = (worktree: Worktree) => {
        signal.removeEventListener("abort", leave);
        resolve(worktree);
      };
      const waiter = { request, since: performance.now(), give };
      this.#waiting.push(waiter);
      // An agent that carries earlier edits keeps its place, since it has to hand them back.
      if (head === commit) signal.addEventListener("abort", leave, { once: true });
      this.#dispatch();
    });
  }

  /** Hands idle worktrees to those who wait, and starts the checkouts that are still needed. */
  #dispatch(): void {
    while (this.#waiting.length > 0) {
      const worktree = this.#idle.pop();
      if (!worktree) break;
      this.#waiting.shift()?.give(worktree);
    }
    // A check trusts no worktree that has lain idle while agents ran, so `use` will reset it.
    if (this.#role !== "agent") for (const worktree of this.#idle) this.#unused.delete(worktree);

    clearTimeout(this.#growthTimer);
    while (this.#checkouts < CHECKOUTS_AT_ONCE) {
      const supply = this.#idle.length + this.#creations.size + this.#moves.size;
      const [waiter, forecast] = [this.#waiting[supply], this.#forecast];
      if (waiter && this.#defersGrowth(waiter)) return;
      if (waiter) void this.#create(waiter.request, waiter.request.signal);
      else if (forecast && supply < this.#waiting.length + forecast.count)
        void this.#create(forecast, this.#closed.signal, forecast.maySetUp);
      else return;
    }
  }

  /**
   * Once there is a worktree for each core, more of them help only checks that take long. So a check
   * gets a new one only after it has waited for as long as a checkout takes.
   */
  #defersGrowth({ since }: Waiter): boolean {
    if (this.#role === "agent" || this.#size < os.availableParallelism()) return false;
    const leftMs = since + this.#checkoutMs - performance.now();
    if (leftMs > 0) this.#growthTimer = setTimeout(() => this.#dispatch(), leftMs);
    return leftMs > 0;
  }

  /** Adds a worktree to the pool. It is set up only if `maySetUp` is given, and resolves. */
  #create(
    { commit, head = commit }: Contents,
    wanted: AbortSignal,
    maySetUp?: Promise<unknown>,
  ): Promise<void> {
    const signal = AbortSignal.any([wanted, this.#closed.signal]);
    const worktree = this.#newWorktree();
    // A checkout that hangs would hold up those behind it.
    worktree.stopSignal = signal;
    const make = async () => {
      this.#size++;
      this.#checkouts++;
      const began = performance.now();
      try {
        await worktree.reset(commit, head, this.#innerTemplate(), this.#closed.signal);
        this.#checkoutMs = performance.now() - began;
      } finally {
        this.#checkouts--;
      }
      if (maySetUp) {
        this.#dispatch();
        await maySetUp;
        signal.throwIfAborted();
        await this.#services?.assignVariables(worktree.paths);
        await worktree.provide(this.#provisioner, commit, signal);
      }
      this.#unused.set(worktree, { commit, head, isSetUp: maySetUp !== undefined });
    };
    const work = make();
    this.#track(this.#creations, work, () => {
      worktree.stopSignal = undefined;
      // A used worktree is handed out before a new one, which may still need a whole set-up.
      this.#idle.unshift(worktree);
    });
    return work;
  }

  /** Keeps `work` in `set` until it ends, whether or not it fails. */
  #track(set: Set<Promise<unknown>>, work: Promise<unknown>, onEnd: () => void): void {
    const ended: Promise<unknown> = work.catch(ignoring("preparing a worktree")).then(() => {
      set.delete(ended);
      onEnd();
      this.#dispatch();
    });
    set.add(ended);
  }

  #newWorktree(at?: string): Worktree {
    return new Worktree(
      this.#repository,
      this.newFolder(this.#role),
      this.#role,
      at,
      this.#readers,
    );
  }

  #innerTemplate(): Promise<GitDirTemplate> {
    this.#template ??= innerTemplate(this.#repository);
    this.#template.catch(() => {}); // A reset awaits it once the files are written.
    return this.#template;
  }
}
