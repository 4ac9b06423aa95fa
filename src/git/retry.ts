import { setTimeout as sleep } from "node:timers/promises";
import { logIgnored } from "../debug.ts";
import { machineFault } from "../errors.ts";
import { GcWatch } from "./gc.ts";
import { GitError, GitTimeout } from "./git.ts";
import type { Repository } from "./repository.ts";

const TRIES = 3;
/** A gc explains a failure, and the next try may well fall between two of them. */
const TRIES_DURING_GC = 10;
const PAUSE_MS = 200;

/**
 * Runs `work`, and runs it again if git fails in a way that may pass, as when a gc has deleted an
 * object or holds a lock. `work` must be safe to repeat.
 */
export async function retryingGit<T>(
  repository: Repository,
  signal: AbortSignal | undefined,
  work: (gc: GcWatch) => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    const gc = new GcWatch(repository);
    try {
      return await work(gc);
    } catch (error) {
      if (!mayPass(error) || signal?.aborted || tries >= (gc.sawGc() ? TRIES_DURING_GC : TRIES))
        throw error;
      logIgnored("running git, before trying again", error);
    }
    await sleep(PAUSE_MS * Math.random());
    await gc.settled(signal);
  }
}

/** Whether `error` is a failure of git with no known cause in the machine. */
export function mayPass(error: unknown): error is GitError {
  return error instanceof GitError && !(error instanceof GitTimeout) && !machineFault(error);
}
