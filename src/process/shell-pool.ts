// Node takes several milliseconds to fork itself, and a small shell a fraction of one. Short commands of proctor's
// own, of which a step needs a dozen, therefore go through shells that stay up.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setAwaited } from "./awaited.ts";
import { drain } from "./drain.ts";
import { sendSignal } from "./end.ts";
import { endsWith } from "./ends-with.ts";
import { nap } from "./nap.ts";
import { type Script, scriptOf } from "./script.ts";

export interface ShellCommand extends Script {
  timeoutMs: number;
  /** Ends the wait as `timeoutMs` does. */
  signal?: AbortSignal;
}

export interface ShellResult {
  /** Null if it did not finish in time, or its shell was killed. */
  status: number | null;
  stdout: string;
  stderr: string;
}

const IDLE_MS = 10_000;
const NAP_MS = 0.25;

export class ShellPool {
  readonly #env: NodeJS.ProcessEnv;
  readonly #idle: Shell[] = [];

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  async run(command: ShellCommand): Promise<ShellResult> {
    const shell = this.#take();
    const result = await shell.run(command);
    this.#idle.push(shell);
    return result;
  }

  /** For a short command only: it has to fit in the pipe to its shell. */
  runSync(command: ShellCommand): ShellResult {
    const shell = this.#take();
    const result = shell.runSync(command);
    this.#idle.push(shell);
    return result;
  }

  #take(): Shell {
    let shell = this.#idle.pop();
    while (shell && !shell.alive) shell = this.#idle.pop();
    return shell ?? new Shell(this.#env);
  }
}

/** Runs one command at a time. It keeps nothing alive while idle, and ends by itself if that lasts. */
class Shell {
  alive = true;
  readonly #child;
  /** Closes each command's output. Nothing that a command prints can know it. */
  readonly #mark = randomBytes(12).toString("hex");
  readonly #stdout: Buffer[] = [];
  readonly #stderr: Buffer[] = [];
  #onChange = () => {};
  #retirement: NodeJS.Timeout | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    // Away from the terminal, so that Ctrl-C reaches proctor alone and no prompt for a passphrase can wait there.
    this.#child = spawn("/bin/sh", [], { cwd: "/", env, detached: true });
    const { stdin, stdout, stderr } = this.#child;
    const ended = () => {
      this.alive = false;
      this.#onChange();
    };
    this.#child.on("error", ended).on("exit", ended);
    stdin.on("error", () => {});
    stdout.on("data", (chunk) => this.#stdout.push(chunk) && this.#onChange());
    stderr.on("data", (chunk) => this.#stderr.push(chunk) && this.#onChange());
    setAwaited(this.#child, false);
  }

  run(command: ShellCommand): Promise<ShellResult> {
    // This timer is also what keeps Node waiting.
    const kill = () => this.#kill();
    const limit = setTimeout(kill, command.timeoutMs);
    command.signal?.addEventListener("abort", kill);
    this.#send(command);
    return new Promise((resolve) => {
      this.#onChange = () => {
        if (this.alive && !this.#hasFinished()) return;
        clearTimeout(limit);
        command.signal?.removeEventListener("abort", kill);
        this.#onChange = () => {};
        resolve(this.#collect());
      };
    });
  }

  runSync(command: ShellCommand): ShellResult {
    const { pid, stdout, stderr } = this.#child;
    const deadline = performance.now() + command.timeoutMs;
    this.#send(command);
    while (this.alive && !this.#hasFinished()) {
      nap(NAP_MS);
      const isOpen = pid !== undefined && drain(stdout) && drain(stderr);
      if (!isOpen || performance.now() > deadline) this.#kill();
    }
    return this.#collect();
  }

  #send(command: ShellCommand): void {
    clearTimeout(this.#retirement);
    // In braces, so that a line which proctor's death cuts short is not run at all.
    this.#child.stdin.write(
      `{ ${scriptOf(command)}; printf '%03d${this.#mark}' $?; printf ${this.#mark} >&2; cd /; }\n`,
    );
  }

  #hasFinished(): boolean {
    return endsWith(this.#stdout, this.#mark) && endsWith(this.#stderr, this.#mark);
  }

  #collect(): ShellResult {
    const finished = this.#hasFinished();
    this.#retirement = setTimeout(() => this.#retire(), IDLE_MS).unref();
    const [stdout = "", stderr = ""] = [this.#stdout, this.#stderr].map((chunks) =>
      Buffer.concat(chunks.splice(0)).toString(),
    );
    if (!finished) return { status: null, stdout, stderr };
    const end = -this.#mark.length;
    return {
      status: Number(stdout.slice(end - 3, end)),
      stdout: stdout.slice(0, end - 3),
      stderr: stderr.slice(0, end),
    };
  }

  /** The whole group, since the command may have started others. */
  #kill(): void {
    if (this.#child.pid) sendSignal(-this.#child.pid, "SIGKILL");
    this.alive = false;
    this.#onChange();
  }

  #retire(): void {
    this.alive = false;
    this.#child.stdin.end();
  }
}
