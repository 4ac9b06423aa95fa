// Assembles a run that this process holds, and sees it through to its end.

import { watch } from "node:fs";
import path from "node:path";
import { planPathOf } from "../context/command-context.ts";
import type { Fleet, JoinFleet } from "../fleet/fleet.ts";
import { withoutTemporalSettings } from "../fleet/temporal.ts";
import { Branch } from "../git/branch.ts";
import type { Notifier } from "../process/notifier.ts";
import { endingToRecord } from "../rules/conclusion.ts";
import type { Fact } from "../rules/facts.ts";
import { runningAttempts } from "../rules/state.ts";
import { Secrets } from "../text/secrets.ts";
import { writeNotes } from "../verify/notes.ts";
import { Workspace } from "../workspace/workspace.ts";
import { repointedWarning } from "../worktree/environment/python.ts";
import { uncommittedWarning, watchCheckout } from "./checkout-watch.ts";
import type { Context } from "./context.ts";
import { Dispatcher } from "./dispatcher.ts";
import { equip } from "./equip.ts";
import { undoStrayMove } from "./land.ts";
import { ignoredBaseWarning, type Opened } from "./open.ts";
import { reconcile, restart } from "./reconcile.ts";
import { clearUpAfter } from "./recover.ts";

type Parts = Opened &
  Pick<
    Context,
    "home" | "repository" | "settings" | "planSource" | "roster" | "hires" | "socket" | "emit"
  > & {
    env: NodeJS.ProcessEnv;
    signal: AbortSignal;
    bell: Notifier;
    joinFleet: JoinFleet | null;
  };

export async function supervise(parts: Parts): Promise<void> {
  const { lease, joinFleet, predecessor, env } = parts;
  lease.secrets = new Secrets(env);
  const say = (text: string) => lease.note(text);
  if (!joinFleet) {
    if (predecessor)
      await (await import("../fleet/recall.ts")).recall({ ...parts, say }, predecessor.id, []);
    return seeThrough(parts, null);
  }
  const fleet = await unlessCanceled(parts, (either) => joinFleet(lease.state, say, either));
  try {
    await seeThrough({ ...parts, env: withoutTemporalSettings(env) }, fleet);
  } finally {
    await fleet.close(runningAttempts(lease.state));
  }
}

async function seeThrough(parts: Parts, fleet: Fleet | null): Promise<void> {
  const { lease, home, repository, signal, bell } = parts;
  const { id, epoch, plan } = lease.state;
  const planPath = planPathOf(repository, parts.planSource.file);
  const branch = new Branch(repository, lease.state.branch, home.owner(id, epoch));
  if (parts.keptAs) lease.warn(`The old tip is kept as ${parts.keptAs}.`);
  await clearUpAfter(parts, branch, (attempt) => fleet?.holds(attempt) ?? false);
  if (parts.resumed) {
    if (parts.restart) await restart(repository, lease, branch, parts.restart);
    else await reconcile(repository, lease, branch, parts.head, parts.baseBranch);
    for (const warning of await ignoredBaseWarning(repository, lease.state, parts.settings.base))
      lease.warn(warning);
  } else if (!branch.read()) {
    // Only now, so that a crash never leaves a branch that no run knows, and no dead run's git can race this one.
    branch.move(null, lease.state.tip, "start");
  }

  const onInstall = (command: string) => lease.note(`Setting up: ${command}`);
  const workshop = new Workspace({
    ...parts,
    run: id,
    name: String(epoch),
    verifiers: fleet?.checkRunner,
    onInstall,
  });
  const planName = path.basename(parts.planSource.file);
  const planWatcher = watch(
    path.dirname(parts.planSource.file),
    (_, name) => name === planName && bell.notify(),
  );
  try {
    const { dirt, strayEditWarning } = await watchCheckout(repository, planPath, home.path);
    for (const warning of [
      ...plan.warnings,
      ...parts.roster.warnings(plan),
      ...uncommittedWarning(dirt),
    ])
      lease.warn(warning);
    const equipment = await unlessCanceled(parts, async (either) => {
      await fleet?.ready(parts.predecessor?.id, runningAttempts(lease.state), either);
      return equip({ ...parts, branch }, workshop, either);
    });
    const context = {
      ...parts,
      branch,
      ...equipment,
      runner: fleet?.attemptRunner(equipment.runner) ?? equipment.runner,
    };
    const dispatcher = new Dispatcher(context, bell, signal);

    // A word from a person can arrive at the last moment, and then the run goes on.
    for (let ended = false; !ended; ) {
      const obstacle = await dispatcher.runUntilIdle();
      const { seq } = lease.journal;
      const warnings = [
        ...(await strayEditWarning()),
        ...repointedWarning(parts.env, home.worktrees(id)),
      ];
      ended = lease.write((state): Fact[] => {
        if (lease.journal.seq !== seq) return [];
        const ending = endingToRecord(state, obstacle);
        const fulfilled = ending.state === "completed" ? (parts.hires?.fulfil(state) ?? []) : [];
        return [
          ...undoStrayMove(branch, state.tip),
          ...warnings.map((text): Fact => ({ type: "run.noted", text, warning: true })),
          ...fulfilled.map(
            (deal): Fact => ({ type: "run.noted", text: `Deal ${deal} is done.`, warning: false }),
          ),
          { type: "run.ended", ending },
        ];
      });
    }
    await Promise.all([writeNotes(repository, lease.state), workshop.close()]);
  } finally {
    planWatcher.close();
    await workshop.close();
  }
}

/** Set-up and the first run of the suite can take minutes, and the dispatcher is not yet there to hear a cancel. */
async function unlessCanceled<T>(
  { lease, bell, signal }: Parts,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const cancel = new AbortController();
  const result = work(AbortSignal.any([signal, cancel.signal]));
  let working = true;
  const ended = () => {
    working = false;
    bell.notify();
  };
  result.then(ended, ended);
  for (; working; await bell.wait()) {
    lease.journal.refresh();
    if (lease.state.canceled) cancel.abort();
  }
  return result;
}
