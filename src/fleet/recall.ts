// Stops the jobs that a dead supervisor left on workers, when no supervisor is going to rejoin them.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { Attempt } from "../rules/state.ts";
import type { Home } from "../store/home.ts";
import { jobOf } from "./attempts.ts";
import { Courier } from "./courier.ts";
import { Remote } from "./remote.ts";
import { loadTemporal, serverAt } from "./temporal.ts";

/** Kept for as long as a run may have jobs out. */
interface Whereabouts {
  address: string;
  namespaces: string[];
  remote: string;
}

interface Recall {
  repository: Repository;
  home: Home;
  env: NodeJS.ProcessEnv;
  say(text: string): void;
}

const fileOf = (home: Home, run: string) => path.join(home.logs(run), "fleet.json");

export function noteWhereabouts(home: Home, run: string, whereabouts: Whereabouts): void {
  writeFileSync(fileOf(home, run), JSON.stringify(whereabouts));
}

export function forgetWhereabouts(home: Home, run: string): void {
  rmSync(fileOf(home, run), { force: true });
}

/** Spares the jobs of `stillOpen`. It only says what goes wrong, since none of their work can land in any case. */
export async function recall(
  { repository, home, env, say }: Recall,
  run: string,
  stillOpen: Attempt[],
): Promise<void> {
  if (!existsSync(fileOf(home, run))) return;
  try {
    const { address, namespaces, remote }: Whereabouts = JSON.parse(
      readFileSync(fileOf(home, run), "utf8"),
    );
    const { connect } = await loadTemporal();
    const dispatchers = await Promise.all(
      namespaces.map((name) => connect(serverAt(address, env, say, name))),
    );
    await new Courier(new Remote(repository, remote), run, say)
      .sweep(dispatchers, run, stillOpen.length > 0 ? stillOpen.map(jobOf) : null)
      .finally(() => Promise.all(dispatchers.map((dispatcher) => dispatcher.close())));
  } catch (error) {
    say(`Agents may still be at work on workers. ${messageOf(error)}`);
  }
  if (stillOpen.length === 0) forgetWhereabouts(home, run);
}
