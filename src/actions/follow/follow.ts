// `proctor follow`: looks at a run's pull request, makes the next move, and looks again.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { flagsOfCommand } from "../../config/remembered.ts";
import { type Flags, loadSettings } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { intendedRun } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { ForgeError } from "../../forge/errors.ts";
import { nextMove } from "../../forge/follow/next-move.ts";
import { Observer } from "../../forge/follow/observer.ts";
import { pullStatusOf } from "../../forge/follow/snapshot.ts";
import { openForge } from "../../forge/open.ts";
import { Branch } from "../../git/branch.ts";
import { processTable } from "../../process/table.ts";
import { statusOf } from "../../queries/status.ts";
import { pullText } from "../../rules/pull.ts";
import type { RunState } from "../../rules/state.ts";
import type { RunStatus } from "../../rules/status.ts";
import type { Journal } from "../../store/journal.ts";
import { Secrets } from "../../text/secrets.ts";
import { quote } from "../../text/shell.ts";
import { inCheckoutOf } from "../takeover/run.ts";
import { Moves, type MoveTools } from "./moves.ts";

/** With `once`, the forge is given up on after this many failures in a row. */
const MAX_FAILURES_ONCE = 4;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 5 * 60_000;
/** How often a waiting process reads the store, for an answer or a cancel. */
const STORE_POLL_MS = 500;
/** How often an unchanged pull request is recorded again, so that views can say how old it is. */
const RECORD_AGAIN_MS = 5 * 60_000;

type Given = "flags" | "env" | "signal" | "text" | "onEvent" | "say" | "warn";

interface FollowRequest extends Pick<MoveTools, Given> {
  /** Stop as soon as there is nothing to do, instead of waiting. */
  once: boolean;
  /** Called when the pull request has been found, and this process is the one that follows it. */
  onFollowing(journal: Journal): void;
}

/** `finished` means that the pull request is merged or closed. */
export type FollowOutcome = "finished" | "up-to-date" | "needs-person" | "failed" | "canceled";

export async function follow(
  context: CommandContext,
  request: FollowRequest,
): Promise<{ outcome: FollowOutcome; status: RunStatus }> {
  const journal = intendedRun(context, (run) => !statusOf(context, run).merged);
  requirePerson(context.store, journal);
  return inCheckoutOf(context, journal, async ({ store, repository }) => {
    const { env, signal, warn } = request;
    const { branch, planPath } = journal.state;
    const flags = withRunsFlags(journal.state, request.flags);
    const settings = { ...loadSettings(repository.root, flags), ...FIXED_SETTINGS };
    const { forge, remote } = await openForge({ repository, settings, env, signal, onWait: warn });
    const pull = await forge.findPull(branch);
    if (!pull)
      throw new UserError(
        `${branch} has no pull request; open one with \`proctor run ${quote(planPath)} --pr\`.`,
      );
    const login = await forge.user();
    const observer = new Observer({ forge, remote, repository, login, warn }, pull.number);
    const place = { store, repository, plan: planPath };
    const secrets = new Secrets(env);
    const tools = { ...request, ...place, journal, forge, flags, settings, secrets };

    becomeFollower(journal, login);
    try {
      request.say(`Following ${pull.url}`);
      request.onFollowing(journal);
      const outcome = await loop(tools, observer, request.once);
      return { outcome, status: statusOf(place, journal) };
    } finally {
      journal.write((state) => (isFollower(state) ? [{ type: "pull.unfollowed" }] : []));
    }
  });
}

/** The run is only ever resumed, and ends at a question, so that the question can be posted. */
const FIXED_SETTINGS = { fresh: false, wait: false, branch: undefined, base: undefined };

/** The run keeps the agent and the caps that it was started with, unless others are given. */
function withRunsFlags({ options }: RunState, flags: Flags): Flags {
  const { agent, agentCmd, ...earlier } = flagsOfCommand(options?.command ?? "");
  const namesAgent = flags.agent ?? flags.agentCmd;
  return { ...earlier, ...(!namesAgent && (agent ? { agent } : { agentCmd })), ...flags };
}

function becomeFollower(journal: Journal, login: string): void {
  const follower = { pid: process.pid, started: processTable.find(process.pid)?.started ?? "" };
  journal.write(({ pull: { follower: other }, planPath }) => {
    if (other && processTable.find(other.pid)?.started === other.started)
      throw new UserError(
        `Process ${other.pid} already follows the pull request of ${planPath}; stop it with \`proctor cancel\`.`,
      );
    return [{ type: "pull.followed", follower, login }];
  });
}

const isFollower = ({ pull }: RunState) => pull.follower?.pid === process.pid;

async function loop(tools: MoveTools, observer: Observer, once: boolean): Promise<FollowOutcome> {
  const { store, journal, settings, signal, say, warn } = tools;
  const moves = new Moves(tools);
  let [hasRun, hasGivenUp, failures] = [false, false, 0];
  let lastShown = "";

  /** Makes one move. Resolves to an outcome if there was none to make. */
  async function advance(): Promise<FollowOutcome | null> {
    const tip = await branchTip(tools);
    const { seen, refs } = await observer.look(journal.state, tip);
    const pull = pullStatusOf(seen);
    journal.write(({ pull: known }) =>
      isDeepStrictEqual(known.seen, pull) && Date.now() - known.seenAt < RECORD_AGAIN_MS
        ? []
        : [{ type: "pull.seen", pull }],
    );
    if (pullText(pull) !== lastShown) say(`Pull request ${pullText(pull)}.`);
    lastShown = pullText(pull);

    const { state } = journal;
    if (!isFollower(state)) return "canceled";
    const move = nextMove(state, seen, {
      maxRounds: settings.followRounds,
      isLive: journal.isLive(),
      hasRun,
      hasBranchMoved: tip !== state.tip,
    });
    if (move.do === "end") return "finished";
    if (move.do === "wait") {
      if (move.needsPerson || state.ending?.state === "input-required") return "needs-person";
      const hasStopped = state.ending && state.ending.state !== "completed";
      return hasGivenUp || hasStopped ? "failed" : "up-to-date";
    }
    if (move.do === "answer") await moves.answer(move);
    else if (move.do === "give-up") moves.giveUp(move);
    else if (move.do === "run") await moves.run();
    else if (move.do === "merge") await moves.merge(refs[move.from] ?? "");
    else if (move.do === "publish") await moves.publish(move, seen);
    else if (move.do === "post") await moves.post(move, seen);
    else await moves.addSteps(move, seen);
    hasRun ||= move.do === "run";
    hasGivenUp ||= move.do === "give-up";
    return null;
  }

  for (;;) {
    signal.throwIfAborted();
    journal.refresh();
    if (!isFollower(journal.state)) return "canceled";
    if (store.isReplaced(journal.state))
      throw new UserError(`${journal.state.planPath} has a new run; follow that one instead.`);
    try {
      const outcome = await advance();
      failures = 0;
      if (outcome && (once || outcome === "finished" || outcome === "canceled")) return outcome;
      if (outcome) await pause(tools, settings.followInterval, ({ ending }) => !ending);
    } catch (error) {
      if (!isPassing(error)) throw error;
      const backoff = Math.min(FIRST_RETRY_MS * 2 ** failures++, MAX_RETRY_MS);
      const waitMs = error.retryAt ? error.retryAt - Date.now() : backoff;
      if (once && (failures >= MAX_FAILURES_ONCE || waitMs > MAX_RETRY_MS)) throw error;
      warn(`${error.message} Trying again in ${Math.ceil(waitMs / 1000)}s.`);
      await pause(tools, waitMs, () => false);
    }
  }
}

/** A proxy's error page is unreadable, so that may pass too. */
function isPassing(error: unknown): error is ForgeError {
  const kinds = ["unavailable", "rate-limited", "uncertain", "unreadable"];
  return error instanceof ForgeError && kinds.includes(error.kind);
}

/** Waits for `ms`, or until a cancel, or until a new fact makes `wakes` true. */
async function pause(
  { journal, signal }: MoveTools,
  ms: number,
  wakes: (state: RunState) => boolean,
): Promise<void> {
  const [end, seq] = [Date.now() + ms, journal.seq];
  while (Date.now() < end && isFollower(journal.state)) {
    await sleep(Math.min(STORE_POLL_MS, end - Date.now()), null, { signal });
    journal.refresh();
    if (journal.seq !== seq && wakes(journal.state) && !journal.isLive()) return;
  }
}

/**
 * Where the run's branch is. A merge moves the branch just before its facts are stored. If a kill
 * came between the two, the merge is undone, since the step that was to mend it is lost.
 */
async function branchTip({ repository, journal }: MoveTools): Promise<string> {
  const { id, tip, branch: name } = journal.state;
  const branch = new Branch(repository, name);
  const actual = branch.read() ?? tip;
  if (actual === tip || journal.isLive()) return actual;
  const { parents, message } = await repository.objects.commit(actual);
  const isOwnMerge =
    parents[0] === tip &&
    message.includes(`Proctor-Merged: ${parents[1]}`) &&
    message.includes(`Proctor-Run: ${id}`);
  if (!isOwnMerge) return actual;
  // The write lock keeps out a `proctor sync` that is between those two points right now.
  journal.write((state) => {
    if (state.tip === tip) branch.moveSync(actual, tip, "sync");
    return [];
  });
  return journal.state.tip;
}
