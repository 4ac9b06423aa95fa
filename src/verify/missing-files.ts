// Finds out whether a check fails only because a worktree lacks ignored files, such as `.env`. The
// check is run with copies of them, and then with fewer and fewer, to find the ones that it needs.

import { CONFIG_FILE, type Settings } from "../config/settings.ts";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { entriesAt } from "../git/trees.ts";
import { describeCheck, isHidden } from "../plan/plan.ts";
import { awakeNow } from "../process/stopwatch.ts";
import { checkId } from "../rules/checks.ts";
import { few, oneLine } from "../text/clip.ts";
import { lackingPaths } from "../worktree/lacking.ts";
import { SetupError } from "../worktree/provisioner.ts";
import type { CheckOutcome, Checks } from "./checks.ts";

/** How many failures one call looks into. */
const MAX_FAILURES = 3;
/** When to stop narrowing down the files of one check. */
const MAX_RUNS = 16;
const MAX_NARROWING_MS = 5 * 60_000;

const LOOKS_LIKE_SETTINGS = /env|local|secret|config|settings|credentials/i;
const LOOKS_BUILT = /(^|\/)(dist|build|out|target|lib|gen|generated)(\/|$)|\.(so|node|o)$/;

type Failure = Pick<CheckOutcome, "check" | "commit">;

interface MissingFilesOptions {
  repository: Repository;
  settings: Pick<Settings, "copy" | "hidden" | "checkTimeout">;
  checks: Checks;
  /** The store's folder, which may lie in the checkout. */
  store: string;
}

export class MissingFiles {
  readonly #options: MissingFilesOptions;
  /** The checks that have been explained, and the failures that could not be. */
  readonly #tried = new Set<string>();

  constructor(options: MissingFilesOptions) {
    this.#options = options;
  }

  /** Advice for each check that passes with some ignored files. Nothing is said twice. */
  async explain(failures: Failure[], signal: AbortSignal): Promise<string[]> {
    const { repository, settings, store } = this.#options;
    const keyOf = ({ check, commit }: Failure) => `${commit} ${checkId(check)}`;
    const untried = failures
      .filter(({ check }) => check.kind === "command" && !isHidden(check))
      .filter((failure) => !this.#tried.has(keyOf(failure)))
      .slice(0, MAX_FAILURES);
    if (untried.length === 0) return [];

    const advice: string[] = [];
    const copy = new Set(settings.copy);
    try {
      const lacking = await lackingPaths(repository, settings, store);
      for (const failure of untried) {
        if (this.#tried.has(checkId(failure.check))) continue;
        this.#tried.add(keyOf(failure));
        const needed = await this.#neededBy(failure, lacking, signal);
        if (needed.length === 0) continue;
        this.#tried.add(checkId(failure.check));
        for (const file of needed) copy.add(file);
        advice.push(adviceFor(failure, needed, [...copy]));
      }
    } catch (error) {
      // A file may have gone, or be unreadable. The check's own failure is still reported.
      if (signal.aborted || !(error instanceof SetupError || codeOf(error))) throw error;
      logIgnored("trying a check with ignored files", error);
    }
    return advice;
  }

  async #neededBy({ check, commit }: Failure, lacking: string[], signal: AbortSignal) {
    const { repository, checks, settings } = this.#options;
    const tracked = await entriesAt(repository, commit, lacking);
    const files = lacking
      .filter((file) => !tracked.has(file))
      .sort((a, b) => Number(LOOKS_LIKE_SETTINGS.test(b)) - Number(LOOKS_LIKE_SETTINGS.test(a)));
    const passesWith = async (ignoredFiles: string[]) => {
      const timeoutMs = settings.checkTimeout;
      const experiment = { onlyFiles: [], onlyGoTests: [], timeoutMs, ignoredFiles };
      return (await checks.experiment({ commit, check, experiment }, "normal", signal)).passed;
    };
    // A check that now passes without the files failed for some other reason.
    if (files.length === 0 || !(await passesWith(files)) || (await passesWith([]))) return [];

    const deadline = awakeNow() + MAX_NARROWING_MS;
    let runs = 0;
    return narrow(files, [], async (some) =>
      ++runs > MAX_RUNS || awakeNow() > deadline ? false : passesWith(some),
    );
  }
}

/**
 * The `files` that are needed beside `kept`, given that all of them are enough and none is too few.
 * This is QuickXplain: each needed file costs about one run for each halving of the list.
 */
async function narrow(
  files: string[],
  kept: string[],
  isEnough: (files: string[]) => Promise<boolean>,
): Promise<string[]> {
  if (files.length === 1) return files;
  const half = files.length >> 1;
  const [first, second] = [files.slice(0, half), files.slice(half)];
  if (await isEnough([...kept, ...first])) return narrow(first, kept, isEnough);
  const ofSecond = await narrow(second, [...kept, ...first], isEnough);
  if (await isEnough([...kept, ...ofSecond])) return ofSecond;
  return [...(await narrow(first, [...kept, ...ofSecond], isEnough)), ...ofSecond];
}

function adviceFor({ check }: Failure, needed: string[], copy: string[]): string {
  const built = needed.filter((file) => LOOKS_BUILT.test(file));
  const caution =
    built.length > 0
      ? ` If a build makes ${few(built).join(", ")}, a copy would go stale, so run that build in the check instead.`
      : "";
  return (
    `The check \`${oneLine(describeCheck(check), 300)}\` passes once the worktree has your ${few(needed).join(", ")}, which git ignores.${caution} ` +
    `Agents can read what you copy. Put this line at the top of ${CONFIG_FILE}, in place of any other \`copy\`: ` +
    `copy = [${copy.map((file) => JSON.stringify(file)).join(", ")}]`
  );
}
