import type { Agent } from "./agent.ts";
import { failureOfExit, LastOutput } from "./exit.ts";
import { readReport } from "./report.ts";

/** Generous, because a command may wrap a CLI that prints nothing until it has finished. */
const STALL_MS = 20 * 60_000;

/** Wraps a shell command as an `Agent`. Its output is logged, and never interpreted. */
export function commandAgent(name: string, command: string, subagents = false): Agent {
  return {
    name,
    capabilities: {
      reportsCost: true,
      reportsTokens: false,
      subagents: subagents ? "streamed" : null,
      stallMs: STALL_MS,
    },
    howToReport:
      "Write the JSON object to the file that the environment variable `PROCTOR_REPORT` names.",

    async work(job) {
      const last = new LastOutput();
      const onOutput = (data: Buffer) => {
        last.write(data);
        job.emit({ type: "output", data });
      };
      const result = await job.launch({
        command: "/bin/sh",
        args: ["-c", command],
        env: job.env,
        input: job.prompt,
        onStdout: onOutput,
        onStderr: onOutput,
      });
      const report = readReport(job.reportFile);
      return {
        failure: failureOfExit(result, job.limits, last.text()),
        report,
        usage: { tokens: null, costUsd: report.cost_usd ?? null },
      };
    },
  };
}
