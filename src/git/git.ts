import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { UserError } from "../errors.ts";
import { sendSignal } from "../process/end.ts";

export interface GitOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** Exit statuses that are answers, not faults. */
  allow?: number[];
  timeoutMs?: number;
}

export class GitError extends UserError {}

const TIMEOUT_MS = 30 * 60_000;

/** Variables that would point git at the user's own checkout, as they do inside a hook or an alias. */
const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE|\w+_PATHSPECS)$/;

/** No hooks, no daemons, and nothing that makes a checkout differ from its commit. */
const OVERRIDES = [
  "core.hooksPath=/dev/null",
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
].flatMap((setting) => ["-c", setting]);

export function withoutGitLocation(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATING.test(name)));
}

/** The `git` program, run in one folder. */
export class Git {
  readonly #cwd: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(cwd: string, env: NodeJS.ProcessEnv) {
    this.#cwd = cwd;
    this.#env = { ...withoutGitLocation(env), GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };
  }

  /** What git printed, without the final line break. */
  async text(args: string[], options: GitOptions = {}): Promise<string> {
    return (await this.run(args, options)).stdout.replace(/\n$/, "");
  }

  /** The entries that git printed under `-z`. */
  async list(args: string[], options: GitOptions = {}): Promise<string[]> {
    return (await this.run(args, options)).stdout.split("\0").filter(Boolean);
  }

  async run(args: string[], options: GitOptions = {}): Promise<{ status: number; stdout: string }> {
    const child = spawn("git", [...OVERRIDES, ...args], this.#settings(options));
    child.stdin.on("error", () => {}).end(options.input);
    let late = false;
    // The whole group, because a signer or a filter that git started would go on holding the pipes.
    const limit = setTimeout(() => {
      late = true;
      if (child.pid) sendSignal(-child.pid, "SIGKILL");
    }, options.timeoutMs ?? TIMEOUT_MS);
    const ended = Promise.all([once(child, "close"), all(child.stdout), all(child.stderr)]);
    const [[status], stdout, stderr] = await ended.finally(() => clearTimeout(limit));
    if (status === 0 || options.allow?.includes(status)) return { status, stdout };
    throw failure(args, late ? "it did not finish in time" : stderr || `exit ${status ?? child.signalCode}`);
  }

  /** The user's effective configuration, in order. Section and key names are in lower case. */
  async config(): Promise<[key: string, value: string][]> {
    const entries = await this.list(["config", "--list", "-z"]);
    // Git lists the command line's settings last.
    return entries.slice(0, -OVERRIDES.length / 2).map((entry) => {
      const [key = "", ...value] = entry.split("\n");
      return [key, value.length > 0 ? value.join("\n") : "true"];
    });
  }

  /** For the few calls that are made while holding the store's write lock. */
  runSync(args: string[], env?: NodeJS.ProcessEnv): string {
    const result = spawnSync("git", [...OVERRIDES, ...args], {
      ...this.#settings({ env }),
      timeout: 30_000,
      encoding: "utf8",
    });
    if (result.status !== 0) throw failure(args, result.stderr || String(result.error?.message ?? result.signal));
    return result.stdout.replace(/\n$/, "");
  }

  /** Starts a git command that keeps running and answers on its pipes. */
  start(args: string[]) {
    return spawn("git", [...OVERRIDES, ...args], { ...this.#settings({}), stdio: ["pipe", "pipe", "ignore"] });
  }

  #settings({ cwd = this.#cwd, env }: GitOptions) {
    // Away from the terminal, so that Ctrl-C reaches proctor alone and no prompt for a passphrase can wait there.
    return { cwd, env: env ? { ...this.#env, ...env } : this.#env, detached: true };
  }
}

/** Keeps a byte-order mark, which `stream/consumers` would drop. */
async function all(stream: Readable): Promise<string> {
  return Buffer.concat(await stream.toArray()).toString();
}

function failure(args: string[], cause: string): GitError {
  const command = args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
  return new GitError(
    `git ${command} failed: ${cause
      .trim()
      .replace(/^(fatal|error): /gm, "")
      .replace(/\s+/g, " ")}`,
  );
}
