import { spawn } from "node:child_process";
import { constants } from "node:os";
import { logChild } from "../debug.ts";
import { codeOf, MachineFault, UserError } from "../errors.ts";
import { BatchProcess } from "../process/batch.ts";
import { sendSignal } from "../process/end.ts";
import { asHelper } from "../process/helpers.ts";
import { ShellPool, type ShellResult } from "../process/shell-pool.ts";
import { runUtilitySync } from "../process/utility.ts";
import { oneLine } from "../text/clip.ts";
import { StopTimer } from "./stop-timer.ts";

export interface GitOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
  /** Non-zero exit statuses that are valid answers, and so do not throw. */
  allow?: number[];
  timeoutMs?: number;
  signal?: AbortSignal;
}

export class GitError extends UserError {}

/** Git was killed before it had finished. */
export class GitTimeout extends GitError {}

const TIMEOUT_MS = 30 * 60_000;
const SYNC_TIMEOUT_MS = 30_000;

/**
 * Variables that would point git at the user's own checkout, as they do inside a hook or an alias.
 */
const LOCATION_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE|\w+_PATHSPECS)$/;

/**
 * The events that proctor's own git commands set off. A hook that is defined in git's
 * configuration, and not as a file, runs for them whatever `core.hooksPath` says.
 */
const HOOK_EVENTS = [
  ...["reference-transaction", "post-index-change", "pre-push", "pre-auto-gc"],
  ...["post-checkout", "post-commit", "post-merge", "post-rewrite"],
];

/**
 * Settings for every git command: no hooks, no daemons, and nothing that makes a checkout differ
 * from its commit.
 */
const OVERRIDES = [
  "core.hooksPath=/dev/null",
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
  "core.fsmonitor=false",
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustCtime=true",
  "core.checkStat=default",
  "core.quotePath=false",
  "core.useReplaceRefs=false",
  "submodule.recurse=false",
  // `git gc` locks each ref for a moment, and by default git waits only 100 ms.
  "core.filesRefLockTimeout=2000",
].flatMap((setting) => ["-c", setting]);

/** The key `hook.NAME.enabled` of each hook that `config` defines. */
export function hookSwitches(config: [key: string, value: string][]): string[] {
  return config.flatMap(([key]) =>
    /^hook\..+\.event$/.test(key) ? key.replace(/event$/, "enabled") : [],
  );
}

export function withoutGitLocation(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION_VARIABLES.test(name)));
}

/** The `git` program, run in one folder. */
export class Git {
  readonly cwd: string;
  readonly stopTimer = new StopTimer();
  readonly #env: NodeJS.ProcessEnv;
  readonly #overrides: string[];
  readonly #shells: ShellPool;
  readonly #batchProcesses = new Map<string, BatchProcess>();

  /**
   * The hooks in `config` are also turned off by name, for a git that cannot turn off a whole event.
   */
  constructor(cwd: string, env: NodeJS.ProcessEnv, config: [key: string, value: string][] = []) {
    this.cwd = cwd;
    const hooks = config.filter(([, event]) => HOOK_EVENTS.includes(event));
    this.#overrides = [
      ...OVERRIDES,
      // `-c` cannot spell a key that has an equals sign in it.
      ...hookSwitches(hooks).flatMap((key) => (key.includes("=") ? [] : ["-c", `${key}=false`])),
    ];
    this.#env = {
      ...withoutGitLocation(env),
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
      LC_ALL: "C",
    };
    this.#shells = new ShellPool(this.#env);
  }

  /** Runs git, and returns its output without the final line break. */
  async text(args: string[], options: GitOptions = {}): Promise<string> {
    return (await this.run(args, options)).stdout.replace(/\n$/, "");
  }

  /** Runs git, and splits its NUL-separated (`-z`) output into entries. */
  async list(args: string[], options: GitOptions = {}): Promise<string[]> {
    return (await this.run(args, options)).stdout.split("\0").filter(Boolean);
  }

  async run(args: string[], options: GitOptions = {}): Promise<{ status: number; stdout: string }> {
    const { cwd = this.cwd, env, input, allow, signal, timeoutMs = TIMEOUT_MS } = options;
    const words = ["git", ...this.#overrides, ...args];
    const stop = new AbortController();
    const kill = () => stop.abort();
    signal?.addEventListener("abort", kill);
    try {
      const running = this.#shells.run({ words, cwd, env, input, timeoutMs, signal: stop.signal });
      return requireSuccess(args, await this.stopTimer.watch(running, kill), allow);
    } finally {
      signal?.removeEventListener("abort", kill);
    }
  }

  /** The user's effective configuration, in order. Section and key names are in lower case. */
  async config(): Promise<[key: string, value: string][]> {
    const entries = await this.list(["config", "--list", "-z"]);
    // Git lists settings from the command line last. Those are proctor's OVERRIDES, so drop them.
    return entries.slice(0, -this.#overrides.length / 2).map((entry) => {
      const [key = "", ...value] = entry.split("\n");
      return [key, value.length > 0 ? value.join("\n") : "true"];
    });
  }

  /**
   * As `text`, but blocking. Only for code that cannot await, such as that which holds the store's
   * write lock.
   */
  runSync(args: string[], options: Omit<GitOptions, "cwd" | "signal"> = {}): string {
    const { env, input, allow, timeoutMs = SYNC_TIMEOUT_MS } = options;
    const result = runUtilitySync("git", [...this.#overrides, ...args], {
      ...this.#spawnOptions(env),
      input,
      timeout: timeoutMs,
      killSignal: "SIGKILL",
      maxBuffer: Infinity,
    });
    const { pid, status, stdout, stderr, signal } = result;
    // A git that refuses its arguments exits without reading its input.
    const error = codeOf(result.error) === "EPIPE" ? undefined : result.error;
    if (error && codeOf(error) !== "ETIMEDOUT")
      throw new GitError(`git could not be started in ${this.cwd}: ${error.message}`, {
        cause: error,
      });
    // A wrapper around git must leave nothing behind that could still move a branch.
    if (error && pid) sendSignal(-pid, "SIGKILL");
    // A shell reports a death by signal in this way too.
    const exitStatus = signal && !error ? 128 + constants.signals[signal] : status;
    return requireSuccess(args, { status: exitStatus, stdout, stderr }, allow).stdout.replace(
      /\n$/,
      "",
    );
  }

  /**
   * Sends `request` to a git command that stays up between calls, and returns what it printed
   * before `ending`.
   */
  async ask(args: string[], request: string, ending: string): Promise<string> {
    const batch =
      this.#batchProcesses.get(args.join(" ")) ?? new BatchProcess(() => this.start(args));
    this.#batchProcesses.set(args.join(" "), batch);
    const reply = await this.stopTimer.watch(batch.ask(request, ending), () => batch.kill());
    if ("fault" in reply) throw failure(args, reply.fault);
    return reply.answer;
  }

  /** Starts a git command that keeps running and answers on its pipes. */
  start(args: string[]) {
    const options = this.#spawnOptions({ GIT_FLUSH: "1" });
    return logChild(asHelper(spawn("git", [...this.#overrides, ...args], options)), this.cwd);
  }

  /** Git is detached from the terminal, so that Ctrl-C reaches proctor alone. */
  #spawnOptions(env: NodeJS.ProcessEnv = {}) {
    return { cwd: this.cwd, env: { ...this.#env, ...env }, detached: true };
  }
}

function requireSuccess(
  args: string[],
  { status, stdout, stderr }: ShellResult,
  allow: number[] = [],
) {
  if (status === null) throw new GitTimeout(failure(args, "it did not finish in time").message);
  if (status === 0 || (allow.includes(status) && !faultIn(stderr))) return { status, stdout };
  throw failure(args, stderr || `exit ${status}`, status);
}

/**
 * Git's messages for a full disk. Git has no exit status for that, so its text has to be matched.
 */
const DISK_FULL_MESSAGE =
  /^(fatal|error): .*(: (No space left on device|Dis[ck] quota exceeded|File too large)|\. Out of diskspace)$/m;
const PAST_FILE_SIZE_LIMIT = 128 + constants.signals.SIGXFSZ;

function failure(args: string[], cause: string, status?: number): GitError {
  const command = args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
  const words = cause.replace(/^(fatal|error): /gm, "");
  const message = `git ${command} failed: ${oneLine(words, 2000)}`;
  const fault = status === PAST_FILE_SIZE_LIMIT ? systemError("ENOSPC") : faultIn(cause);
  return new GitError(message, fault && { cause: fault });
}

/** The fault of the machine that git's messages report, if any. */
function faultIn(stderr: string): Error | undefined {
  if (DISK_FULL_MESSAGE.test(stderr)) return systemError("ENOSPC");
  if (/^(fatal|error): .*: Too many open files$/m.test(stderr)) return systemError("EMFILE");
  if (/^error: insufficient permission for adding an object/m.test(stderr))
    return new MachineFault(
      "Git may not write to the repository's .git/objects; correct its permissions, then run the same command again.",
    );
  return undefined;
}

function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}
