// Stops the jobs that a dead supervisor left on workers, when no supervisor is going to rejoin
// them.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { Attempt } from "../rules/state.ts";
import type { Home } from "../store/home.ts";
import { jobOf } from "./attempts.ts";
import { JobClient } from "./job-client.ts";
import { GitRemote } from "./remote.ts";
import { loadTemporal, serverAt } from "./temporal.ts";

/** Where a run's jobs were sent. Saved for as long as any of them may still be running. */
interface FleetLocation {
  address: string;
  namespaces: string[];
  remote: string;
}

interface RecallDeps {
  repository: Repository;
  home: Home;
  env: NodeJS.ProcessEnv;
  say(text: string): void;
}

const fileOf = (home: Home, run: string) => path.join(home.logs(run), "fleet.json");

export function saveLocation(home: Home, run: string, location: FleetLocation): void {
  writeFileSync(fileOf(home, run), JSON.stringify(location));
}

export function removeLocation(home: Home, run: string): void {
  rmSync(fileOf(home, run), { force: true });
}

/**
 * Stops the jobs of `run`, except those of `stillOpen`. Errors are only reported, since the jobs'
 * work can no longer land anyway.
 */
export async function recall(
  { repository, home, env, say }: RecallDeps,
  run: string,
  stillOpen: Attempt[],
): Promise<void> {
  if (!existsSync(fileOf(home, run))) return;
  try {
    const { address, namespaces, remote }: FleetLocation = JSON.parse(
      readFileSync(fileOf(home, run), "utf8"),
    );
    const { connect } = await loadTemporal();
    const dispatchers = await Promise.all(
      namespaces.map((name) => connect(serverAt(address, env, say, name))),
    );
    await new JobClient(new GitRemote(repository, remote), run, say)
      .cleanUp(dispatchers, run, stillOpen.length > 0 ? stillOpen.map(jobOf) : null)
      .finally(() => Promise.all(dispatchers.map((dispatcher) => dispatcher.close())));
  } catch (error) {
    say(`Agents may still be at work on workers. ${messageOf(error)}`);
  }
  if (stillOpen.length === 0) removeLocation(home, run);
}
