import { realpathSync } from "node:fs";
import path from "node:path";
import { machineFault, UserError } from "../errors.ts";
import { Capture } from "../process/capture.ts";
import { requireDiskSpace } from "../process/resources.ts";
import { type ProcessResult, succeeded } from "../process/run.ts";
import { short } from "../text/clip.ts";
import { formatDuration } from "../text/duration.ts";
import type { HiddenFiles } from "../worktree/hidden-files.ts";
import type { WorktreeLauncher, WorktreePool } from "../worktree/pool.ts";
import { SetupError, type WorktreePaths } from "../worktree/provisioner.ts";
import { saysPortInUse } from "../worktree/services/neighbours.ts";
import { ServiceError } from "../worktree/services/service.ts";
import type { RunningServices } from "../worktree/services/services.ts";
import { remove, withCopies } from "../worktree/setup/files.ts";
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
  /** The user's checkout. */
  root: string;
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
      const { pool, root } = this.#options;
      const files = request.experiment?.ignoredFiles ?? [];
      return await pool.use({ ...request, withServices: true }, ({ paths }, up) =>
        withCopies(root, files, paths.path, () => this.#runIn(paths, up, request)),
      );
    } catch (error) {
      if (!(error instanceof SetupError) || machineFault(error)) throw error;
      const isService = error instanceof ServiceError;
      if (isService && !request.experiment) await this.#requireServicesAtBase(request, error);
      const fault = isService
        ? `could not run, because ${asClause(error)}`
        : `could not run, because set-up failed (${error.message.replace(/\.$/, "")})`;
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

  /**
   * A commit is to blame for a service only if the service starts without it. Otherwise there is no
   * verdict, so this throws.
   */
  async #requireServicesAtBase({ base, signal }: CheckRequest, failure: ServiceError) {
    try {
      await this.#options.pool.use({ commit: base, signal, withServices: true }, async () => {});
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      throw new UserError(
        `A check could not run, and the change is not to blame: its base, ${short(base)}, fails too. ${failure.explanation}`,
        { cause: error },
      );
    }
  }

  /** The hidden files arrive after set-up, and go again along with the runners' records. */
  #runHidden(request: CheckRequest): Promise<CheckRun> {
    const { pool, files } = this.#options.hidden;
    return pool.use({ ...request, withServices: true }, ({ paths }, services) =>
      files
        .placedIn(paths.path, () => this.#runIn(paths, services, request))
        .finally(() => remove(resultsFolder(paths))),
    );
  }

  async #runIn(
    paths: WorktreePaths,
    services: RunningServices,
    { command, base, experiment, signal }: CheckRequest,
  ): Promise<CheckRun> {
    const { launch, env } = this.#options;
    const timeoutMs = Math.min(this.#options.timeoutMs, experiment?.timeoutMs ?? Infinity);
    const output = new Capture(OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES);
    const [stdout, stderr] = [new Capture(MAX_PRINTED_BYTES, 0), new Capture(MAX_PRINTED_BYTES, 0)];
    const worktree = realpathSync(paths.path);
    const folder = resultsFolder(paths);
    const hooks = installHooks(folder, { ...env, ...paths.variables });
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
    // On a full disk a failure says nothing of the commit, so it is neither a verdict nor a proof.
    if (!succeeded(result)) requireDiskSpace([paths.path]);
    const portable = (capture: Capture) => capture.text().replaceAll(`${paths.path}/`, "");
    const printed = (stream: Capture) => (stream.whole ? portable(stream) : "");
    const report = readReport(
      readRecords(hooks.records, worktree),
      printed(stdout),
      printed(stderr),
    );
    const run: CheckRun = {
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
      portInUse:
        !succeeded(result) && [stdout, stderr, output].some((each) => saysPortInUse(each.text())),
    };
    const crash = services.crash();
    return crash ? withCrash(run, crash) : run;
  }
}

/** A check that outlived a service may have reached another worktree's, so it cannot pass. */
function withCrash(run: CheckRun, crash: ServiceError): CheckRun {
  return {
    ...run,
    fault: run.fault ? `${run.fault}, and ${asClause(crash)}` : `passed, but ${asClause(crash)}`,
    output: `${run.output}\n${crash.explanation}`,
    portInUse: run.portInUse || crash.isPortInUse,
  };
}

const asClause = ({ message }: ServiceError) => message.replace(/^The/, "the").replace(/\.$/, "");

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

/** Null if the process succeeded. Otherwise, words that can follow its command: "exited 1". */
export function faultOf(result: ProcessResult, timeoutMs: number): string | null {
  if (succeeded(result)) return null;
  if (result.stopped === "timeout") return `did not finish in ${formatDuration(timeoutMs)}`;
  return result.exitCode === null
    ? `was ended by ${result.exitSignal}`
    : `exited ${result.exitCode}`;
}
