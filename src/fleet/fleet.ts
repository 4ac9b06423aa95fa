// A run's connection to its workers. It gives the supervisor an `AttemptRunner` and a
// `CheckRunner`, the same interfaces that local work uses.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { AttemptRunner } from "../agents/attempt-runner.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { Attempt, RunState } from "../rules/state.ts";
import type { Home } from "../store/home.ts";
import type { CheckRunner } from "../verify/check-runner.ts";
import { FleetAttemptRunner, type FleetConnection, jobOf } from "./attempts.ts";
import { FleetCheckRunner } from "./checks.ts";
import { JobClient } from "./job-client.ts";
import { removeLocation, saveLocation } from "./recall.ts";
import { GitRemote, requireGitRemote } from "./remote.ts";
import { loadTemporal, serverAt } from "./temporal.ts";

interface FleetOptions {
  repository: Repository;
  home: Home;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

/**
 * Validates the fleet settings before a run is created, and returns a function that connects a run
 * to the workers.
 */
export async function prepareFleet(
  address: string,
  { repository, home, settings, env, signal }: FleetOptions,
) {
  const given = requireGitRemote(settings);
  const [temporal, remote] = await Promise.all([
    loadTemporal(),
    GitRemote.named(repository, given),
  ]);
  const { setup, setupInputs, setupTimeout, checkTimeout, services } = settings;

  return async (
    { id, tip }: RunState,
    say: (text: string) => void,
    runSignal: AbortSignal,
  ): Promise<Fleet> => {
    const jobs = new JobClient(remote, id, say, signal);
    await jobs.open(tip, runSignal);
    const connectTo = async (namespace?: string): Promise<FleetConnection> => {
      const dispatcher = await temporal
        .connect(serverAt(address, env, say, namespace))
        .catch(asUserError);
      return {
        repository,
        settings,
        jobs,
        dispatcher,
        workplace: { setup, setupInputs, setupTimeout, checkTimeout, services, env: settings.env },
      };
    };
    const attempts = await connectTo();
    const checks = settings.verifierNamespace
      ? await connectTo(settings.verifierNamespace)
      : attempts;
    const namespaces = [
      ...new Set([attempts, checks].map(({ dispatcher }) => dispatcher.namespace)),
    ];
    saveLocation(home, id, { address, namespaces, remote: remote.url });
    return new Fleet(id, home, attempts, settings.verifiers ? checks : null);
  };
}

export type JoinFleet = Awaited<ReturnType<typeof prepareFleet>>;

export class Fleet {
  /** Null unless checks go to verifiers. */
  readonly checkRunner: CheckRunner | null;
  readonly #run: string;
  readonly #home: Home;
  readonly #attempts: FleetConnection;
  readonly #dispatchers: FleetConnection["dispatcher"][];

  constructor(run: string, home: Home, attempts: FleetConnection, checks: FleetConnection | null) {
    this.checkRunner = checks && new FleetCheckRunner(checks);
    this.#run = run;
    this.#home = home;
    this.#attempts = attempts;
    this.#dispatchers = [...new Set([attempts.dispatcher, (checks ?? attempts).dispatcher])];
  }

  attemptRunner(local: AttemptRunner): AttemptRunner {
    return new FleetAttemptRunner(this.#attempts, secretIn(this.#home.logs(this.#run)), local);
  }

  /** Whether an earlier supervisor sent `attempt` to a worker, where it may have gone on. */
  holds(attempt: Attempt): boolean {
    return this.#attempts.jobs.inherited(jobOf(attempt));
  }

  /**
   * Waits for Temporal, then stops the jobs that the run `predecessor` left on workers, except the
   * attempts in `rejoined`.
   */
  async ready(
    predecessor: string | undefined,
    rejoined: Attempt[],
    signal: AbortSignal,
  ): Promise<void> {
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.ready(signal))).catch(
      asUserError,
    );
    const keep = predecessor === this.#run ? rejoined.map(jobOf) : null;
    if (predecessor) await this.#attempts.jobs.cleanUp(this.#dispatchers, predecessor, keep);
  }

  /**
   * Stops this run's jobs and disconnects. The attempts in `stillOpen` are left running, for the
   * next start to rejoin.
   */
  async close(stillOpen: Attempt[]): Promise<void> {
    const keep = stillOpen.length > 0 ? stillOpen.map(jobOf) : null;
    const isCleanedUp = await this.#attempts.jobs.cleanUp(this.#dispatchers, this.#run, keep);
    if (isCleanedUp && !keep) removeLocation(this.#home, this.#run);
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.close()));
  }
}

function asUserError(error: unknown): never {
  throw new UserError(messageOf(error), { cause: error });
}

/** The run's secret, from which each job's heartbeat key is derived. Made on first use. */
function secretIn(folder: string): Buffer {
  const file = path.join(folder, "fleet.key");
  if (!existsSync(file)) writeFileSync(file, randomBytes(32), { mode: 0o600 });
  return readFileSync(file);
}
