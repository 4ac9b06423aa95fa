// Gives each worktree its ports and variables, and keeps its services up while an agent or a check
// works in it. They start anew each time, so they never serve an earlier commit's code or data.
import type { Settings } from "../../config/settings.ts";
import { worktreeVariables } from "../environment/worktree-variables.ts";
import type { WorktreeLauncher, WorktreeRequest } from "../pool.ts";
import type { WorktreePaths } from "../provisioner.ts";
import type { Worktree } from "../worktree.ts";
import { Neighbours } from "./neighbours.ts";
import { recordStop } from "./pending-stops.ts";
import { type PortBlock, reserveFreePorts } from "./ports.ts";
import { Service, ServiceError } from "./service.ts";

const WAIT_WARNING =
  "A check or service found its port taken by another check or an agent, and had to wait. " +
  "To avoid the wait, listen on $PROCTOR_PORT, which differs in each worktree: " +
  'put PORT = "$PROCTOR_PORT" under [env] in proctor.toml, for example.';

interface ServicesOptions {
  settings: Pick<Settings, "env" | "services" | "sandbox">;
  /** The workspace's folder. */
  folder: string;
  launch: WorktreeLauncher;
  env: NodeJS.ProcessEnv;
  onWarning(text: string): void;
}

export interface RunningServices {
  /** Set if one of the services has ended by itself. */
  crash(): ServiceError | null;
}

export const NO_SERVICES: RunningServices = { crash: () => null };

/** Services that are up, in a worktree that counts as present among its neighbours. */
type Started = RunningServices & { stop(): Promise<void> };

export class Services {
  readonly neighbours: Neighbours;
  readonly #options: ServicesOptions;
  readonly #ports = new Map<WorktreePaths, PortBlock>();
  /** The latest repeated start. These take turns, so that they cannot go on clashing for ever. */
  #lastRetry: Promise<unknown> = Promise.resolve();

  constructor(options: ServicesOptions) {
    this.#options = options;
    this.neighbours = new Neighbours(() => options.onWarning(WAIT_WARNING));
  }

  get areDeclared(): boolean {
    return Object.keys(this.#options.settings.services).length > 0;
  }

  /** Sets `paths.variables`. A worktree keeps its ports, since set-up may write them into files. */
  async assignVariables(paths: WorktreePaths): Promise<void> {
    if (paths.variables) return;
    const { settings, env } = this.#options;
    const ports = this.#ports.get(paths) ?? (await reserveFreePorts());
    this.#ports.set(paths, ports);
    const source = { worktree: paths.path, port: ports.first, declared: settings.env };
    paths.variables = worktreeVariables(source, env);
  }

  releasePorts(paths: WorktreePaths): void {
    this.#ports.get(paths)?.release();
    this.#ports.delete(paths);
  }

  close(): void {
    for (const paths of this.#ports.keys()) this.releasePorts(paths);
  }

  /** Calls `work` while the worktree's services are up. Throws a `ServiceError` if one will not. */
  async during<T>(
    worktree: Worktree,
    request: WorktreeRequest,
    work: (services: RunningServices) => Promise<T>,
  ): Promise<T> {
    const { commit, head = commit, signal, at } = request;
    const { paths } = worktree;
    // The worktrees of a fan-out wait for each other, so none of them may also wait for a neighbour.
    const mayWait = at === undefined;
    if (mayWait && paths.role === "agent") await this.neighbours.agentsAllowed(signal);

    const started = await this.#start(paths, mayWait, signal).catch((error) => {
      // Earlier edits may have broken the service, and only an agent can fix them. An agent that is
      // being stopped goes on too, so that those edits are handed back.
      const goesOn = error instanceof ServiceError ? head !== commit : signal.aborted;
      if (!goesOn || paths.role !== "agent") throw error;
      const { leave } = this.neighbours.enter(paths.role);
      return { ...NO_SERVICES, stop: async () => leave(true) };
    });
    try {
      if (this.areDeclared && paths.role === "agent") await worktree.leaveOutUntracked();
      return await work(started);
    } finally {
      await started.stop();
    }
  }

  /** Starts the services. If a neighbour may hold a port that one needs, it waits and tries again. */
  async #start(paths: WorktreePaths, mayWait: boolean, signal: AbortSignal): Promise<Started> {
    const tryOnce = () => this.#tryToStart(paths, mayWait, signal);
    let started = await tryOnce();
    for (let round = 0; !started; round++) {
      await this.neighbours.pause("any", round, signal);
      const retry = this.#lastRetry.then(tryOnce, tryOnce);
      this.#lastRetry = retry;
      started = await retry;
      if (started) this.neighbours.reportWait();
    }
    return started;
  }

  /** Starts the services in order. Null if it is worth waiting for a neighbour. */
  async #tryToStart(
    paths: WorktreePaths,
    mayWait: boolean,
    signal: AbortSignal,
  ): Promise<Started | null> {
    const { settings, launch, env, onWarning } = this.#options;
    const { met, leave } = this.neighbours.enter(paths.role);
    const running: { service: Service; forgetStop(): void }[] = [];
    const stop = async (hasWorked: boolean) => {
      try {
        for (const { service, forgetStop } of running.toReversed()) {
          const warning = await service.stop();
          forgetStop();
          if (warning) onWarning(warning);
        }
      } finally {
        leave(hasWorked);
      }
    };
    try {
      for (const [name, commands] of Object.entries(settings.services)) {
        const service = new Service({ name, commands, paths, launch, env });
        running.push({ service, forgetStop: this.#recordStop(name, paths, service) });
        await service.start(signal);
      }
    } catch (error) {
      await stop(false);
      if (mayWait && error instanceof ServiceError && error.isPortInUse && met.size > 0)
        return null;
      throw error;
    }
    return {
      crash: () => running.map(({ service }) => service.crash).find(Boolean) ?? null,
      stop: () => stop(true),
    };
  }

  #recordStop(name: string, paths: WorktreePaths, service: Service): () => void {
    const { settings, folder } = this.#options;
    const command = settings.services[name]?.stop;
    const port = this.#ports.get(paths)?.first;
    // A recorded command runs unconfined, and may be a script that a sandboxed agent has edited.
    if (command === undefined || port === undefined || settings.sandbox) return () => {};
    const place = { worktree: paths.path, dataFolder: service.folder };
    return recordStop(folder, { name, command, port, declared: settings.env, ...place });
  }
}
