import { existsSync } from "node:fs";
import { withRepository } from "../git/repository.ts";
import { type RunState, runningAttempts } from "../rules/state.ts";
import type { Decision } from "../rules/steering/decisions.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { act } from "./act.ts";

/** Stores a person's decision. If that closes attempts of a dead run, it also stops their jobs on workers. */
export async function steer(
  store: Store,
  journal: Journal,
  decide: (state: RunState) => Decision,
): Promise<string> {
  const wereAtWork = runningAttempts(journal.state).length;
  const lines = [await act(store, journal, decide)];
  const { id, root, canceled } = journal.state;
  const stillOpen = canceled ? [] : runningAttempts(journal.state);
  if (!journal.isLive() && stillOpen.length < wereAtWork && existsSync(root)) {
    const { recall } = await import("../fleet/recall.ts");
    const [env, say] = [process.env, (text: string) => lines.push(text)];
    await withRepository(root, env, (repository) =>
      recall({ repository, home: store.home, env, say }, id, stillOpen),
    );
  }
  return lines.join("\n");
}
