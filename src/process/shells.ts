// Node takes several milliseconds to fork itself, and a small shell a fraction of one. Short commands of proctor's
// own, of which a step needs a dozen, therefore go through shells that stay up.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readSync } from "node:fs";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { codeOf } from "../errors.ts";
import { quote } from "../text/shell.ts";
import { sendSignal } from "./end.ts";

export interface ShellCommand {
  words: string[];
  cwd: string;
  /** Added to the shells' own environment. */
  env?: NodeJS.ProcessEnv;
  input?: string;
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
const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4));
const SCRATCH = Buffer.alloc(64 * 1024);

export class Shells {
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
    this.#child.on("error", ended).on("exit", ended).unref();
    stdin.on("error", () => {});
    stdout.on("data", (chunk) => this.#stdout.push(chunk) && this.#onChange());
    stderr.on("data", (chunk) => this.#stderr.push(chunk) && this.#onChange());
    for (const pipe of [stdin, stdout, stderr]) (pipe as Socket).unref();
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
      Atomics.wait(NEVER_WOKEN, 0, 0, NAP_MS);
      const isOpen = pid !== undefined && drain(stdout, this.#stdout) && drain(stderr, this.#stderr);
      if (!isOpen || performance.now() > deadline) this.#kill();
    }
    return this.#collect();
  }

  #send(command: ShellCommand): void {
    clearTimeout(this.#retirement);
    // In braces, so that a line which proctor's death cuts short is not run at all.
    this.#child.stdin.write(`{ ${script(command)}; printf '%03d${this.#mark}' $?; printf ${this.#mark} >&2; cd /; }\n`);
  }

  #hasFinished(): boolean {
    return this.#isClosed(this.#stdout) && this.#isClosed(this.#stderr);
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

  #isClosed(chunks: Buffer[]): boolean {
    const { length } = this.#mark;
    const tail = chunks.slice(-length).map((chunk) => chunk.toString("latin1", Math.max(0, chunk.length - length)));
    return tail.join("").endsWith(this.#mark);
  }
}

/** Takes what waits in a pipe, and returns whether it is still open. Node has no public way to do so without awaiting. */
function drain(pipe: Readable, chunks: Buffer[]): boolean {
  const { fd } = (pipe as Readable & { _handle: { fd: number } | null })._handle ?? { fd: -1 };
  try {
    for (let size = readSync(fd, SCRATCH); size > 0; size = readSync(fd, SCRATCH))
      chunks.push(Buffer.from(SCRATCH.subarray(0, size)));
    return false;
  } catch (error) {
    return codeOf(error) === "EAGAIN";
  }
}

function script({ words, cwd, env = {}, input }: ShellCommand): string {
  const settings = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${quote(value)}`,
  );
  const line = [...settings, ...words.map(quote)].join(" ");
  if (line.includes("\0")) throw new TypeError("A command cannot hold a NUL character.");
  return `cd -P ${quote(cwd)} && ${input ? `${printing(input)} | ${line}` : `${line} </dev/null`}`;
}

/** A shell word cannot hold a NUL, so that goes through printf's format instead. */
function printing(text: string): string {
  const parts = text.split("\0").map(quote);
  const last = `printf %s ${parts.pop()}`;
  return parts.length > 0 ? `{ printf '%s\\000' ${parts.join(" ")}; ${last}; }` : last;
}
