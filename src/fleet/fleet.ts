// A run's connection to its workers. It gives the supervisor the same two ports that this machine would.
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
import { FleetAttemptRunner, jobOf, type Line } from "./attempts.ts";
import { FleetCheckRunner } from "./checks.ts";
import { Courier } from "./courier.ts";
import { forgetWhereabouts, noteWhereabouts } from "./recall.ts";
import { Remote, requireGitRemote } from "./remote.ts";
import { loadTemporal, serverAt } from "./temporal.ts";

const ABOUT_LFS =
  "Git LFS content does not travel through the git remote: workers need lfs.url in .lfsconfig to read it, and cannot hand in new content.";

interface Options {
  repository: Repository;
  home: Home;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

/** Refuses what is wrong with the settings before there is a run, and returns the way to join one to the fleet. */
export async function prepareFleet(
  address: string,
  { repository, home, settings, env, signal }: Options,
) {
  const given = requireGitRemote(settings);
  const [temporal, remote] = await Promise.all([loadTemporal(), Remote.named(repository, given)]);
  const { setup, setupInputs, setupTimeout, checkTimeout } = settings;

  return async (
    { id, tip }: RunState,
    say: (text: string) => void,
    givenUp: AbortSignal,
  ): Promise<Fleet> => {
    if ((await repository.objects.text(`${tip}:.gitattributes`))?.includes("filter=lfs"))
      say(ABOUT_LFS);
    const courier = new Courier(remote, id, say, signal);
    await courier.open(tip, givenUp);
    const lineTo = async (namespace?: string): Promise<Line> => {
      const dispatcher = await temporal
        .connect(serverAt(address, env, say, namespace))
        .catch(asUserError);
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
    const namespaces = [
      ...new Set([attempts, checks].map(({ dispatcher }) => dispatcher.namespace)),
    ];
    noteWhereabouts(home, id, { address, namespaces, remote: remote.url });
    return new Fleet(id, home, attempts, settings.verifiers ? checks : null);
  };
}

export type JoinFleet = Awaited<ReturnType<typeof prepareFleet>>;

export class Fleet {
  /** Null unless checks go to verifiers. */
  readonly checkRunner: CheckRunner | null;
  readonly #run: string;
  readonly #home: Home;
  readonly #attempts: Line;
  readonly #dispatchers: Line["dispatcher"][];

  constructor(run: string, home: Home, attempts: Line, checks: Line | null) {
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
    return this.#attempts.courier.inherited(jobOf(attempt));
  }

  /** Waits for Temporal, then stops whatever `predecessor` left out there, apart from the attempts to be `rejoined`. */
  async ready(
    predecessor: string | undefined,
    rejoined: Attempt[],
    signal: AbortSignal,
  ): Promise<void> {
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.ready(signal))).catch(
      asUserError,
    );
    const keep = predecessor === this.#run ? rejoined.map(jobOf) : null;
    if (predecessor) await this.#attempts.courier.sweep(this.#dispatchers, predecessor, keep);
  }

  /** `stillOpen` are attempts that the next start may rejoin. */
  async close(stillOpen: Attempt[]): Promise<void> {
    const keep = stillOpen.length > 0 ? stillOpen.map(jobOf) : null;
    const isSwept = await this.#attempts.courier.sweep(this.#dispatchers, this.#run, keep);
    if (isSwept && !keep) forgetWhereabouts(this.#home, this.#run);
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.close()));
  }
}

function asUserError(error: unknown): never {
  throw new UserError(messageOf(error));
}

function secretIn(folder: string): Buffer {
  const file = path.join(folder, "fleet.key");
  if (!existsSync(file)) writeFileSync(file, randomBytes(32), { mode: 0o600 });
  return readFileSync(file);
}
