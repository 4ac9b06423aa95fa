import { Capture } from "../process/capture.ts";
import { type ProcessResult, succeeded } from "../process/run.ts";
import { formatDuration } from "../text/duration.ts";
import type { Launcher, Pool } from "../worktree/pool.ts";
import { SetupError, type Site } from "../worktree/provisioner.ts";
import type { CheckRequest, CheckRun, CheckRunner } from "./check-runner.ts";
import { readTestResults } from "./reports/read.ts";

const OUTPUT_HEAD_BYTES = 4000;
const OUTPUT_TAIL_BYTES = 12_000;
/** A suite that prints more than this is judged as a whole. */
const MAX_REPORT_BYTES = 16 * 2 ** 20;

interface Options {
  pool: Pool;
  launch: Launcher;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
}

/** Runs checks on this machine, each in a pooled worktree. */
export class LocalCheckRunner implements CheckRunner {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  async run(request: CheckRequest): Promise<CheckRun> {
    try {
      return await this.#options.pool.lend(request, ({ site }) => this.#runIn(site, request));
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const fault = `could not run, because set-up failed (${error.message.replace(/\.$/, "")})`;
      return { fault, exitCode: null, timedOut: false, durationMs: 0, output: error.output, tests: null };
    }
  }

  async #runIn(site: Site, { command, base, signal }: CheckRequest): Promise<CheckRun> {
    const { launch, env, timeoutMs } = this.#options;
    const output = new Capture(OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES);
    const stdout = new Capture(MAX_REPORT_BYTES, 0);
    const result = await launch(
      {
        command: "/bin/sh",
        args: ["-c", command],
        cwd: site.path,
        // CI keeps test runners out of watch mode, and stops them from writing new snapshots.
        env: { CI: "true", ...env, PWD: site.path, PROCTOR_BASE: base },
        timeoutMs,
        signal,
        onStdout: (chunk) => {
          output.write(chunk);
          stdout.write(chunk);
        },
        onStderr: output.write,
      },
      site,
    );
    const portable = (capture: Capture) => capture.text().replaceAll(`${site.path}/`, "");
    return {
      fault: faultOf(result, timeoutMs),
      exitCode: result.exitCode,
      timedOut: result.stopped === "timeout",
      durationMs: result.durationMs,
      output: portable(output),
      tests: stdout.whole && !result.stopped ? readTestResults(portable(stdout)) : null,
    };
  }
}

function faultOf(result: ProcessResult, timeoutMs: number): string | null {
  if (succeeded(result)) return null;
  if (result.stopped === "timeout") return `did not finish in ${formatDuration(timeoutMs)}`;
  return result.exitCode === null ? `was ended by ${result.exitSignal}` : `exited ${result.exitCode}`;
}
