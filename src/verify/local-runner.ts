import { realpathSync } from "node:fs";
import path from "node:path";
import { Capture } from "../process/capture.ts";
import { type ProcessResult, succeeded } from "../process/run.ts";
import { formatDuration } from "../text/duration.ts";
import type { HiddenFiles } from "../worktree/hidden-files.ts";
import type { WorktreeLauncher, WorktreePool } from "../worktree/pool.ts";
import { SetupError, type WorktreePaths } from "../worktree/provisioner.ts";
import { remove } from "../worktree/setup/files.ts";
import type { CheckRequest, CheckRun, CheckRunner } from "./check-runner.ts";
import { failuresFirst } from "./reports/failures.ts";
import { installHooks, marksLeft, prepareExperiment } from "./reports/hooks.ts";
import { readReport, type TestReport } from "./reports/read.ts";
import { readRecords } from "./reports/records.ts";

const OUTPUT_HEAD_BYTES = 4000;
const OUTPUT_TAIL_BYTES = 12_000;
/** Output that is longer than this is not searched for test reports. */
const MAX_PRINTED_BYTES = 16 * 2 ** 20;

interface LocalRunnerOptions {
  pool: WorktreePool;
  /** Hidden checks have their own worktrees, so nothing that they leave meets another check. */
  hidden: { pool: WorktreePool; files: HiddenFiles };
  launch: WorktreeLauncher;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
}

/** Runs checks on this machine, each in a pooled worktree. */
export class LocalCheckRunner implements CheckRunner {
  readonly #options: LocalRunnerOptions;

  constructor(options: LocalRunnerOptions) {
    this.#options = options;
  }

  async run(request: CheckRequest): Promise<CheckRun> {
    try {
      if (request.hidden) return await this.#runHidden(request);
      return await this.#options.pool.use(request, ({ paths }) => this.#runIn(paths, request));
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const fault = `could not run, because set-up failed (${error.message.replace(/\.$/, "")})`;
      return {
        fault,
        exitCode: null,
        timedOut: false,
        durationMs: 0,
        output: error.output,
        tests: null,
      };
    }
  }

  /** The hidden files arrive after set-up, and go again along with the runners' records. */
  #runHidden(request: CheckRequest): Promise<CheckRun> {
    const { pool, files } = this.#options.hidden;
    return pool.use(request, ({ paths }) =>
      files
        .placedIn(paths.path, () => this.#runIn(paths, request))
        .finally(() => remove(resultsFolder(paths))),
    );
  }

  async #runIn(
    paths: WorktreePaths,
    { command, base, experiment, signal }: CheckRequest,
  ): Promise<CheckRun> {
    const { launch, env } = this.#options;
    const timeoutMs = Math.min(this.#options.timeoutMs, experiment?.timeoutMs ?? Infinity);
    const output = new Capture(OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES);
    const [stdout, stderr] = [new Capture(MAX_PRINTED_BYTES, 0), new Capture(MAX_PRINTED_BYTES, 0)];
    const worktree = realpathSync(paths.path);
    const folder = resultsFolder(paths);
    const hooks = installHooks(folder, env);
    if (experiment) prepareExperiment(hooks, experiment, worktree);
    const result = await launch(
      {
        command: "/bin/sh",
        args: ["-c", command],
        cwd: paths.path,
        // CI keeps test runners out of watch mode, and stops them from writing new snapshots.
        env: { CI: "true", ...hooks.env, PWD: paths.path, PROCTOR_BASE: base },
        needs: { write: [folder] },
        timeoutMs,
        signal,
        onStdout: (chunk) => {
          output.write(chunk);
          stdout.write(chunk);
        },
        onStderr: (chunk) => {
          output.write(chunk);
          stderr.write(chunk);
        },
      },
      paths,
    );
    const portable = (capture: Capture) => capture.text().replaceAll(`${paths.path}/`, "");
    const printed = (stream: Capture) => (stream.whole ? portable(stream) : "");
    const report = readReport(
      readRecords(hooks.records, worktree),
      printed(stdout),
      printed(stderr),
    );
    return {
      fault: faultOf(result, timeoutMs),
      exitCode: result.exitCode,
      timedOut: result.stopped === "timeout",
      durationMs: result.durationMs,
      output: succeeded(result) ? portable(output) : failuresFirst(report, portable(output)),
      failedTests: [...(report?.outcomes ?? [])]
        .filter(([, { status }]) => status === "failed")
        .map(([name]) => name),
      ...(experiment && { marks: marksLeft(hooks) }),
      ...testsOf(result.stopped ? null : report, succeeded(result)),
    };
  }
}

const resultsFolder = ({ scratch }: WorktreePaths) => path.join(scratch, "results");

function testsOf(
  report: TestReport | null,
  passed: boolean,
): Pick<CheckRun, "tests" | "testFiles" | "stoppedEarly"> {
  if (!report) return { tests: null };
  const outcomes = [...report.outcomes];
  if (!report.complete)
    return { tests: passed || outcomes.length === 0 ? new Map() : null, stoppedEarly: true };
  return {
    tests: new Map(outcomes.map(([name, { status }]) => [name, status])),
    testFiles: new Map(outcomes.flatMap(([name, { file }]) => (file ? [[name, file]] : []))),
  };
}

function faultOf(result: ProcessResult, timeoutMs: number): string | null {
  if (succeeded(result)) return null;
  if (result.stopped === "timeout") return `did not finish in ${formatDuration(timeoutMs)}`;
  return result.exitCode === null
    ? `was ended by ${result.exitSignal}`
    : `exited ${result.exitCode}`;
}
