// One service in one worktree, from its start to its end.

import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/settings.ts";
import { ignoring } from "../../debug.ts";
import { Capture } from "../../process/capture.ts";
import { type ProcessResult, succeeded } from "../../process/run.ts";
import { awakeNow } from "../../process/stopwatch.ts";
import { oneLine } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import type { WorktreeLauncher } from "../pool.ts";
import { SetupError, type WorktreePaths } from "../provisioner.ts";
import { removeFolder } from "../remove.ts";
import { saysPortInUse } from "./neighbours.ts";
import { STOP_TIMEOUT_MS, stopFailure } from "./pending-stops.ts";

const FIRST_POLL_MS = 25;
const LONGEST_POLL_MS = 500;
/** How long a service must stay up when no `ready` command can show that it has started. */
const STAY_UP_MS = 2000;
/**
 * Runs `start` under a shell that stays alive. Some servers overwrite their environment, and after
 * a crash of proctor they are found through that shell.
 */
const UNDER_A_SHELL = '/bin/sh -c "$0"; exit $?';

/** A service did not start, or did not stay up. */
export class ServiceError extends SetupError {
  get isPortInUse(): boolean {
    return saysPortInUse(this.output);
  }
}

interface ServiceOptions {
  name: string;
  commands: Settings["services"][string];
  paths: WorktreePaths;
  launch: WorktreeLauncher;
  env: NodeJS.ProcessEnv;
}

export class Service {
  /** An empty folder for the service's data, outside the checkout. */
  readonly folder: string;
  readonly #options: ServiceOptions;
  readonly #output = new Capture(2000, 6000);
  readonly #kill = new AbortController();
  readonly #exited = new AbortController();
  #process: Promise<void> | undefined;
  #ending: string | null = null;

  constructor(options: ServiceOptions) {
    this.#options = options;
    const parent = path.join(options.paths.scratch, "services");
    mkdirSync(parent, { recursive: true });
    this.folder = realpathSync(mkdtempSync(path.join(parent, `${options.name}-`)));
  }

  /** Resolves once the service is ready. Call `stop` afterwards, even if this throws. */
  async start(signal: AbortSignal): Promise<void> {
    const { start, ready, readyTimeout } = this.#options.commands;
    // If `ready` passes already, it may be talking to another worktree's server on a fixed port.
    const isReadyBlind =
      ready === undefined || succeeded(await this.#run([ready], readyTimeout, signal));
    signal.throwIfAborted();
    this.#process = this.#run([UNDER_A_SHELL, start], Infinity, this.#kill.signal, this.#output)
      .then(endingOf, (error) => `could not be run (${error})`)
      .then((ending) => {
        this.#ending = ending;
        this.#exited.abort();
      });
    const either = AbortSignal.any([signal, this.#exited.signal]);
    if (isReadyBlind) await pause(STAY_UP_MS, either);
    if (ready !== undefined) await this.#untilReady(ready, either);
    signal.throwIfAborted();
    if (this.#ending) throw this.#error(`did not start: it ${this.#ending}`);
  }

  /** Set if the service has ended by itself. */
  get crash(): ServiceError | null {
    return this.#ending ? this.#error(`did not stay up: it ${this.#ending}`) : null;
  }

  /** Ends the service and removes its data. Resolves to a warning if its `stop` command failed. */
  async stop(): Promise<string | null> {
    const { name, commands } = this.#options;
    try {
      if (!this.#process || commands.stop === undefined) return null;
      const wasUp = !this.#ending;
      const output = new Capture(0, 600);
      const result = await this.#run([commands.stop], STOP_TIMEOUT_MS, undefined, output);
      return wasUp && !succeeded(result) ? stopFailure(name, output.text()) : null;
    } catch (error) {
      return stopFailure(name, String(error)); // An agent removed its worktree, say.
    } finally {
      this.#kill.abort();
      await this.#process;
      await removeFolder(this.folder).catch(ignoring("removing a service's data"));
    }
  }

  async #untilReady(ready: string, signal: AbortSignal): Promise<void> {
    const { readyTimeout } = this.#options.commands;
    const deadline = awakeNow() + readyTimeout;
    for (let waitMs = FIRST_POLL_MS; !signal.aborted; waitMs *= 1.5) {
      const output = new Capture(0, 1000);
      if (succeeded(await this.#run([ready], deadline - awakeNow(), signal, output))) return;
      if (awakeNow() >= deadline && !signal.aborted)
        throw this.#error(
          `did not start: \`${oneLine(ready)}\` had not passed after ${formatDuration(readyTimeout)}`,
          output.text(),
        );
      await pause(Math.min(waitMs, LONGEST_POLL_MS), signal);
    }
  }

  #error(what: string, more = ""): ServiceError {
    return new ServiceError(
      `The service ${this.#options.name} ${what}.`,
      this.#output.text() + more,
    );
  }

  #run(script: string[], timeoutMs: number, signal?: AbortSignal, output?: Capture) {
    const { launch, env, paths } = this.#options;
    return launch(
      {
        command: "/bin/sh",
        args: ["-c", ...script],
        cwd: paths.path,
        env: { ...env, PWD: paths.path, PROCTOR_SERVICE_DIR: this.folder },
        needs: { write: [this.folder] },
        timeoutMs,
        signal,
        onStdout: output?.write,
        onStderr: output?.write,
      },
      paths,
    );
  }
}

function endingOf({ exitCode, exitSignal }: ProcessResult): string {
  if (exitCode === 0) return "exited 0, though `start` must stay in the foreground";
  return exitCode === null ? `was ended by ${exitSignal}` : `exited ${exitCode}`;
}

/** Waits for `ms`, or until `signal` aborts. */
async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {}); // The caller looks at the signal.
}
