// One attempt by a remote agent: the files go out, a task is followed, and its answer is written to the worktree.
import path from "node:path";
import { type SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { startStopwatch } from "../../process/stopwatch.ts";
import type { AgentFailure } from "../../rules/claims.ts";
import { clip, oneLine } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { printable } from "../../text/printable.ts";
import { removeFolder } from "../../worktree/remove.ts";
import type { Job, Outcome } from "../agent.ts";
import { parseReport } from "../report.ts";
import { type Address, redacted, shown } from "./address.ts";
import { Fault, failureOfError, failureOfState } from "./failures.ts";
import { Follower } from "./follow.ts";
import { changesIn, proseIn, reportIn, requestFor, wordsIn } from "./format.ts";
import { pack } from "./parcel.ts";
import { peerAt, tryToCancel } from "./peer.ts";
import { Quarantine } from "./quarantine.ts";
import { RemoteTask } from "./task.ts";
import { unpackInto } from "./unpack.ts";

const FAILURE_CHARS = 600;

interface Remote {
  address: Address;
  repository: string | undefined;
  streams: boolean;
}

export async function attempt(remote: Remote, job: Job): Promise<Outcome> {
  const redact = (text: string) => redacted(remote.address, text);
  const task = new RemoteTask();
  const folder = path.join(path.dirname(job.reportFile), "quarantine");
  const fault = await exchange(remote, job, task, folder)
    .then(() => null, failureOfError)
    .finally(() => removeFolder(folder));

  const words = redact(wordsIn(task.said));
  const failure = (task.settled && failureOfState(task.state, words)) || fault;
  const asked =
    task.state === TaskState.TASK_STATE_INPUT_REQUIRED &&
    parseReport(
      JSON.stringify({ question: words.trim() || "The agent wants input, and did not say what." }),
    );
  const report = { ...asked, ...reportIn(task, redact) };
  const tidy = ({ kind, message }: AgentFailure) => ({
    kind,
    message: oneLine(printable(clip(redact(message), FAILURE_CHARS)), 2 * FAILURE_CHARS),
  });
  return {
    failure: failure && tidy(failure),
    report,
    usage: { tokens: null, costUsd: report.cost_usd ?? null },
  };
}

async function exchange(remote: Remote, job: Job, task: RemoteTask, folder: string): Promise<void> {
  const { source, cwd, readOnly, emit } = job;
  if (!source)
    throw new Fault(
      "unusable",
      "A remote agent can only work on a step or review one; choose a local agent.",
    );
  const quarantine = await Quarantine.create(source.repository, folder);
  const parcel = await pack(quarantine, source, remote.repository, emit);
  emit({
    type: "output",
    data: `Sending the step and ${parcel.bundle.length} bytes of files to ${shown(remote.address)}\n`,
  });
  await converse(remote, job, task, requestFor(job, parcel));

  // As with a local agent, the edits of one that failed or asked are kept for the next try.
  const changes = readOnly ? null : changesIn(task);
  if (changes) await unpackInto(cwd, quarantine, parcel.start, changes);
}

/** Resolves once the task has settled. However this ends, the peer is not knowingly left at work. */
async function converse(
  remote: Remote,
  job: Job,
  task: RemoteTask,
  request: SendMessageRequest,
): Promise<void> {
  const peer = peerAt(remote.address);
  const limits = watchLimits(job.limits);
  const signal = AbortSignal.any([job.signal, limits.signal]);
  const log = (text: string) => {
    const data = redacted(remote.address, text).trimEnd();
    if (!data) return;
    job.emit({ type: "output", data: `${data}\n` });
    job.emit({
      type: "activity",
      summary: oneLine(printable(data.slice(data.lastIndexOf("\n") + 1))),
    });
  };
  const onNews = (news: string) => {
    limits.touch();
    if (news === "status") log(wordsIn(task.said));
  };
  const follower = new Follower({ peer, remote, task, signal, onNews });
  try {
    await follower.follow(request);
    for (const text of proseIn(task)) log(text);
  } catch (error) {
    if (job.signal.aborted) throw new Fault("crashed", "The agent was stopped.");
    // An agent that cannot be reached is silent through no fault of the step's.
    throw limits.signal.aborted ? (follower.outage ?? limits.signal.reason) : error;
  } finally {
    limits.stop();
    if (task.id && !task.terminal && !(await tryToCancel(peer, task.id)))
      log(`The agent did not confirm that task ${oneLine(task.id)} is canceled.`);
  }
}

function watchLimits({ stallMs, timeoutMs }: Job["limits"]) {
  const controller = new AbortController();
  let nowMs = 0;
  let heardMs = 0;
  const stop = startStopwatch((awakeMs) => {
    nowMs = awakeMs;
    if (nowMs >= timeoutMs)
      controller.abort(
        new Fault("timed-out", `The agent timed out after ${formatDuration(timeoutMs)}.`),
      );
    else if (nowMs - heardMs > stallMs)
      controller.abort(
        new Fault(
          "stalled",
          `The agent stalled: its task showed no change for ${formatDuration(stallMs)}.`,
        ),
      );
  });
  const touch = () => {
    heardMs = nowMs;
  };
  return { signal: controller.signal, touch, stop };
}
