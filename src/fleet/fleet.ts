// A run's connection to its workers. It gives the supervisor the same two ports that this machine would.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { AttemptRunner } from "../agents/attempt-runner.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { Settings } from "../rules/settings.ts";
import type { Attempt, RunState } from "../rules/state.ts";
import type { Home } from "../store/home.ts";
import type { CheckRunner } from "../verify/check-runner.ts";
import { FleetAttemptRunner, jobNameOf, type Line } from "./attempts.ts";
import { FleetCheckRunner } from "./checks.ts";
import { Courier } from "./courier.ts";
import { Remote } from "./remote.ts";
import { loadTemporal, serverAt } from "./temporal.ts";

interface Options {
  repository: Repository;
  home: Home;
  settings: Settings;
  env: NodeJS.ProcessEnv;
}

/** Refuses what is wrong with the settings before there is a run, and returns the way to join one to the fleet. */
export async function prepareFleet(address: string, { repository, home, settings, env }: Options) {
  if (!settings.gitRemote)
    throw new UserError("--temporal needs --git-remote: a repository that this machine and every worker can push to.");
  const [temporal, remote] = await Promise.all([loadTemporal(), Remote.named(repository, settings.gitRemote)]);
  const { setup, setupInputs, setupTimeout, checkTimeout } = settings;

  return async ({ id, tip }: RunState, say: (text: string) => void): Promise<Fleet> => {
    const courier = new Courier(remote, id, settings.workerSilence, say);
    await courier.open(tip);
    const lineTo = async (namespace?: string): Promise<Line> => {
      const dispatcher = await temporal.connect(serverAt(address, env, say, namespace)).catch(asUserError);
      return {
        repository,
        settings,
        courier,
        dispatcher,
        workplace: { setup, setupInputs, setupTimeout, checkTimeout },
      };
    };
    const attempts = await lineTo();
    const checks = settings.verifierNamespace ? await lineTo(settings.verifierNamespace) : attempts;
    return new Fleet(id, secretIn(home.logs(id)), attempts, settings.verifiers ? checks : null);
  };
}

export type JoinFleet = Awaited<ReturnType<typeof prepareFleet>>;

export class Fleet {
  /** Null unless checks go to verifiers. */
  readonly checkRunner: CheckRunner | null;
  readonly #run: string;
  readonly #secret: Buffer;
  readonly #attempts: Line;
  readonly #dispatchers: Line["dispatcher"][];

  constructor(run: string, secret: Buffer, attempts: Line, checks: Line | null) {
    this.checkRunner = checks && new FleetCheckRunner(checks);
    this.#run = run;
    this.#secret = secret;
    this.#attempts = attempts;
    this.#dispatchers = [...new Set([attempts.dispatcher, (checks ?? attempts).dispatcher])];
  }

  attemptRunner(local: AttemptRunner): AttemptRunner {
    return new FleetAttemptRunner(this.#attempts, this.#secret, local);
  }

  /** Whether an earlier supervisor sent `attempt` to a worker, where it may have gone on. */
  holds(attempt: Attempt): boolean {
    return this.#attempts.courier.inherited(jobOf(attempt));
  }

  /** Waits for Temporal, then stops whatever `predecessor` left out there, apart from the attempts to be `rejoined`. */
  async ready(predecessor: string | undefined, rejoined: Attempt[], signal: AbortSignal): Promise<void> {
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.ready(signal))).catch(asUserError);
    const keep = predecessor === this.#run ? rejoined.map(jobOf) : null;
    if (predecessor) await this.#attempts.courier.sweep(this.#dispatchers, predecessor, keep);
  }

  /** `stillOpen` are attempts that the next start may rejoin. */
  async close(stillOpen: Attempt[]): Promise<void> {
    await this.#attempts.courier.sweep(
      this.#dispatchers,
      this.#run,
      stillOpen.length > 0 ? stillOpen.map(jobOf) : null,
    );
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.close()));
  }
}

const jobOf = ({ step, number }: Attempt) => jobNameOf({ step, attempt: number });

function asUserError(error: unknown): never {
  throw new UserError(messageOf(error));
}

function secretIn(folder: string): Buffer {
  const file = path.join(folder, "fleet.key");
  if (!existsSync(file)) writeFileSync(file, randomBytes(32), { mode: 0o600 });
  return readFileSync(file);
}
