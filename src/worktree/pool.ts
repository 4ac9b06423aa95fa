import path from "node:path";
import { ignoring } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import type { ProcessResult, ProcessSpec } from "../process/run.ts";
import { type GitDirTemplate, innerTemplate } from "./inner-repository.ts";
import { type Provisioner, SetupError, type WorktreePaths } from "./provisioner.ts";
import type { SandboxAccess } from "./sandbox/policy.ts";
import { NO_SERVICES, type RunningServices, type Services } from "./services/services.ts";
import { treeReaders, Worktree } from "./worktree.ts";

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

/**
 * Reuses worktrees, since a reset is many times cheaper than a new checkout. Agents and checks
 * never share a pool.
 */
export class WorktreePool {
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #role: WorktreePaths["role"];
  readonly #provisioner: Provisioner;
  readonly #services: Services | undefined;
  readonly #readers: ReturnType<typeof treeReaders>;
  readonly #idle: Worktree[] = [];
  readonly #preparations = new Set<Promise<unknown>>();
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
    const { commit, head = commit, signal, at, withServices } = request;
    const used = at ? undefined : await this.#take();
    const worktree = used ?? this.#newWorktree(at);
    if (this.#role === "agent") worktree.stopSignal = signal;
    try {
      const template = await this.#innerTemplate();
      await this.#services?.assignVariables(worktree.paths);
      try {
        await worktree.reset(commit, head, template);
        await worktree.provide(this.#provisioner, commit, signal);
      } catch (error) {
        if (!(error instanceof SetupError) || head === commit) throw error;
        // The edits broke set-up, and only an agent can fix them. Give the agent the dependencies
        // from before the edits.
        await worktree.reset(head, head, template);
        await worktree.provide(this.#provisioner, head, signal);
        await worktree.reset(commit, head, template);
      }
      if (!withServices || !this.#services) return await work(worktree, NO_SERVICES);
      return await this.#services.during(worktree, request, (up) => work(worktree, up));
    } finally {
      worktree.stopSignal = undefined;
      if (at) this.#services?.releasePorts(worktree.paths);
      else if (!worktree.holdsWork && !worktree.wasGitKilled) this.#idle.push(worktree);
    }
  }

  /**
   * Adds a worktree of `commit` in the background, without set-up. If that fails, the next `use`
   * meets the error again.
   */
  addSpare(commit: string): void {
    const worktree = this.#newWorktree();
    this.#prepare(
      worktree,
      this.#innerTemplate().then((template) => worktree.reset(commit, commit, template)),
    );
  }

  /**
   * Starts moving an idle worktree to `tree`, which is likely to be needed next. `use` still resets
   * the worktree.
   */
  prepareFor(tree: string): void {
    const worktree = this.#idle.pop();
    if (worktree) this.#prepare(worktree, worktree.prepareFor(tree));
  }

  /** Resolves once nothing is being prepared. */
  async settled(): Promise<void> {
    await Promise.all(this.#preparations);
  }

  /** The path of an unused folder that is removed together with the pool. */
  newFolder(name: string): string {
    return path.join(this.#folder, `${name}-${++this.#folderCount}`);
  }

  #prepare(worktree: Worktree, work: Promise<unknown>): void {
    const ready: Promise<unknown> = work
      .catch(ignoring("preparing a worktree ahead of need"))
      .then(() => {
        this.#preparations.delete(ready);
        this.#idle.push(worktree);
      });
    this.#preparations.add(ready);
  }

  async #take(): Promise<Worktree | undefined> {
    if (this.#preparations.size > 0) await Promise.race(this.#preparations);
    while (this.#idle.length === 0 && this.#preparations.size > 0)
      await Promise.race(this.#preparations);
    return this.#idle.pop();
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
    return this.#template;
  }
}
