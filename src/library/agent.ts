// Lets a program that uses the library supply a function as the agent.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, Job } from "../agents/agent.ts";
import { reportOf } from "../agents/report.ts";
import { messageOf, UserError } from "../errors.ts";
import { Capture } from "../process/capture.ts";
import { startStopwatch } from "../process/stopwatch.ts";
import type { AgentFailure, Report } from "../rules/claims.ts";
import { oneLine } from "../text/clip.ts";
import { formatDuration } from "../text/duration.ts";
import type * as Api from "./api.d.ts";

/**
 * A function cannot be killed, so one that ignores its abort signal is abandoned after this long.
 */
const ABORT_GRACE_MS = 2000;
const OUTPUT_BYTES = 2 ** 20;

export function pluggedAgent(agent: Api.Agent): Agent {
  if (typeof agent?.work !== "function" || !/^\w[\w.-]{0,63}$/.test(agent.name ?? ""))
    throw new UserError(
      "An agent needs a `work` function, and a `name` of up to 64 letters, digits, dots and dashes.",
    );
  return {
    name: agent.name,
    capabilities: { reportsCost: true, reportsTokens: false, subagents: null, stallMs: Infinity },
    howToReport: "Give the JSON object as your result.",
    async work(job) {
      const { failure, report } = await withinLimits(agent, job);
      return { failure, report, usage: { tokens: null, costUsd: report.cost_usd ?? null } };
    },
  };
}

async function withinLimits(
  agent: Api.Agent,
  job: Job,
): Promise<{ failure: AgentFailure | null; report: Report }> {
  const over = new AbortController();
  const signal = AbortSignal.any([job.signal, over.signal]);
  const stopStopwatch = startStopwatch(
    (awakeMs) => awakeMs >= job.limits.timeoutMs && over.abort(),
  );
  const commands = new Set<Promise<unknown>>();
  const working = (async () => agent.work(taskFor(job, signal, commands)))();
  const abandoned = (signal.aborted ? Promise.resolve() : once(signal, "abort")).then(() =>
    sleep(ABORT_GRACE_MS, undefined, { ref: false }),
  );
  const [result] = await Promise.allSettled([Promise.race([working, abandoned])]);

  const timedOut = over.signal.aborted;
  stopStopwatch();
  over.abort();
  await Promise.allSettled(commands);
  const failed = (kind: AgentFailure["kind"], what: string) => ({
    failure: { kind, message: `The agent ${what}` },
    report: {},
  });
  if (timedOut)
    return failed("timed-out", `timed out after ${formatDuration(job.limits.timeoutMs)}.`);
  if (result.status === "rejected")
    return failed("crashed", `threw: ${oneLine(messageOf(result.reason), 300)}`);
  return { failure: null, report: reportOf(result.value ?? {}) };
}

function taskFor(job: Job, signal: AbortSignal, commands: Set<Promise<unknown>>): Api.AgentTask {
  // Output after the abort signal is dropped, because the attempt's log is about to be closed.
  const print = (data: string | Buffer) =>
    void (signal.aborted || job.emit({ type: "output", data }));
  return {
    step: job.env.PROCTOR_STEP ?? "",
    attempt: Number(job.env.PROCTOR_ATTEMPT ?? 1),
    prompt: job.prompt,
    cwd: job.cwd,
    signal,
    log: (line) => print(`${line}\n`),
    async shell(command) {
      const output = new Capture(OUTPUT_BYTES, OUTPUT_BYTES);
      const keep = (bytes: Buffer) => {
        output.write(bytes);
        print(bytes);
      };
      const running = job.launch({
        command: "/bin/sh",
        args: ["-c", command],
        env: job.env,
        signal,
        onStdout: keep,
        onStderr: keep,
      });
      commands.add(running);
      return { exitCode: (await running).exitCode, output: output.text() };
    },
  };
}
