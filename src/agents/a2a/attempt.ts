// One attempt by a remote agent: send the starting files, follow the A2A task until it ends, and
// write the agent's changes to the worktree.
import path from "node:path";
import { type SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { TransportError } from "@proctor/a2a-transport";
import { startStopwatch } from "../../process/stopwatch.ts";
import type { AgentFailure } from "../../rules/claims.ts";
import { clip, oneLine } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { printable } from "../../text/printable.ts";
import { removeFolder } from "../../worktree/remove.ts";
import type { Job, Outcome } from "../agent.ts";
import { withMessageOf } from "../own-commit.ts";
import { parseReport } from "../report.ts";
import { displayUrl, type RemoteAddress, redacted } from "./address.ts";
import { styleOnCard } from "./card.ts";
import {
  AttemptError,
  failureOfError,
  failureOfState,
  isWrongProtocol,
  mayBeUnsupported,
} from "./failures.ts";
import { TaskFollower } from "./follow.ts";
import { artifactTexts, changesIn, messageText, reportIn, requestFor } from "./format.ts";
import { peerAt, tryToCancel } from "./peer.ts";
import { Quarantine } from "./quarantine.ts";
import { createStartBundle } from "./start-bundle.ts";
import { RemoteTask } from "./task.ts";
import { unpackInto } from "./unpack.ts";

const FAILURE_CHARS = 600;

interface RemoteEndpoint {
  address: RemoteAddress;
  repository: string | undefined;
  streams: boolean;
}

export async function attempt(remote: RemoteEndpoint, job: Job): Promise<Outcome> {
  const redact = (text: string) => redacted(remote.address, text);
  const task = new RemoteTask();
  const folder = path.join(path.dirname(job.reportFile), "quarantine");
  const { commit, thrown } = await runRemotely(remote, job, task, folder)
    .then(
      (commit) => ({ commit, thrown: null }),
      (error) => ({ commit: null, thrown: failureOfError(error) }),
    )
    .finally(() => removeFolder(folder));

  const statusText = redact(messageText(task.statusParts));
  const failure = (task.settled && failureOfState(task.state, statusText)) || thrown;
  const question =
    task.state === TaskState.TASK_STATE_INPUT_REQUIRED &&
    parseReport(
      JSON.stringify({
        question: statusText.trim() || "The agent wants input, and did not say what.",
      }),
    );
  const report = { ...question, ...reportIn(task, redact) };
  const sanitize = ({ message, ...rest }: AgentFailure) => ({
    ...rest,
    message: oneLine(printable(clip(redact(message), FAILURE_CHARS)), 2 * FAILURE_CHARS),
  });
  return withMessageOf(commit && redact(commit), {
    failure: failure && sanitize(failure),
    report,
    usage: { tokens: null, costUsd: report.cost_usd ?? null },
  });
}

/** Returns the agent's own last commit, raw, if it sent one. */
async function runRemotely(
  remote: RemoteEndpoint,
  job: Job,
  task: RemoteTask,
  folder: string,
): Promise<string | null> {
  const { source, cwd, readOnly, emit } = job;
  if (!source)
    throw new AttemptError(
      "unusable",
      "A remote agent can only work on a step or review one; choose a local agent.",
    );
  const quarantine = await Quarantine.create(source.repository, folder);
  const startBundle = await createStartBundle(quarantine, source, remote.repository, emit);
  emit({
    type: "output",
    data: `Sending the step and ${startBundle.bundle.length} bytes of files to ${displayUrl(remote.address)}\n`,
  });
  // As with a local agent, the edits of one that failed, asked or was stopped are collected too.
  const unpack = async (ended: RemoteTask) => {
    const changes = readOnly ? null : changesIn(ended);
    return changes ? unpackInto(cwd, quarantine, startBundle.start, changes) : null;
  };
  const request = requestFor(job, startBundle);
  await sendAdapting(remote, job, task, () => sendAndWait(remote, job, task, request, unpack));
  return unpack(task);
}

/**
 * Sends the request. If the agent refuses the call before it begins a task, and its card names
 * another version of A2A or no streaming, the request is sent again in that way. The error itself
 * cannot tell: some servers answer a call that they do not support with "internal error".
 */
async function sendAdapting(
  remote: RemoteEndpoint,
  job: Job,
  task: RemoteTask,
  send: () => Promise<void>,
): Promise<void> {
  // Attempts share `remote`, so another may change it while this one waits.
  const { address, streams } = remote;
  try {
    return await send();
  } catch (error) {
    if (task.id || !(error instanceof TransportError) || !mayBeUnsupported(error)) throw error;
    const card = await styleOnCard(address, job.signal);
    const isOtherProtocol = card !== null && card.protocol !== address.protocol;
    if (!card || !(isOtherProtocol || (streams && !card.streams))) {
      if (!isWrongProtocol(error)) throw error;
      throw new AttemptError(
        "unusable",
        `${displayUrl(address)} does not speak A2A ${address.protocol}; correct its \`endpoint\` or \`protocol\` in proctor.toml. It answered: ${error.message}`,
        { cause: error },
      );
    }
    remote.address = { ...address, protocol: card.protocol };
    remote.streams = card.streams;
    if (isOtherProtocol) {
      const text = `The card of ${displayUrl(address)} offers A2A ${card.protocol} and not ${address.protocol}, so proctor speaks that. Set \`protocol = "${card.protocol}"\` for it in proctor.toml.`;
      job.emit({ type: "warning", text });
    }
  }
  await send();
}

/**
 * Sends the request and waits until the task ends or asks for input. A task that is still open
 * afterwards is canceled, so that the remote agent does not keep working.
 */
async function sendAndWait(
  remote: RemoteEndpoint,
  job: Job,
  task: RemoteTask,
  request: SendMessageRequest,
  onCanceled: (canceled: RemoteTask) => Promise<unknown>,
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
  const onChange = (change: string) => {
    limits.touch();
    if (change === "status") log(messageText(task.statusParts));
  };
  const follower = new TaskFollower({ peer, remote, task, signal, onChange });
  try {
    await follower.follow(request);
    for (const text of artifactTexts(task)) log(text);
  } catch (error) {
    if (job.signal.aborted)
      throw new AttemptError("crashed", "The agent was stopped.", { cause: error });
    // If a time limit ran out while the agent was unreachable, report the outage. A stall would
    // count against the step.
    throw limits.signal.aborted ? (follower.outage ?? limits.signal.reason) : error;
  } finally {
    limits.stop();
    if (task.id && !task.terminal) {
      const reply = await tryToCancel(peer, task.id);
      if (!reply) log(`The agent did not confirm that task ${oneLine(task.id)} is canceled.`);
      else if (job.signal.aborted) await onCanceled(RemoteTask.from(reply));
    }
  }
}

/** Aborts `signal` at the timeout, or when `touch` has not been called for `stallMs`. */
function watchLimits({ stallMs, timeoutMs }: Job["limits"]) {
  const controller = new AbortController();
  let nowMs = 0;
  let lastChangeMs = 0;
  const stop = startStopwatch((awakeMs) => {
    nowMs = awakeMs;
    if (nowMs >= timeoutMs)
      controller.abort(
        new AttemptError("timed-out", `The agent timed out after ${formatDuration(timeoutMs)}.`),
      );
    else if (nowMs - lastChangeMs > stallMs)
      controller.abort(
        new AttemptError(
          "stalled",
          `The agent stalled: its task showed no change for ${formatDuration(stallMs)}.`,
        ),
      );
  });
  const touch = () => {
    lastChangeMs = nowMs;
  };
  return { signal: controller.signal, touch, stop };
}
