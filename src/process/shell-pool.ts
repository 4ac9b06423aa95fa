// Node takes several milliseconds to fork itself, and a small shell a fraction of one. A step needs
// a dozen short git commands, so proctor runs them through shells that stay up. Agents and checks
// never run here: see run.ts.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { ignoring, logCommand } from "../debug.ts";
import { quote } from "../text/shell.ts";
import { sendSignal } from "./end.ts";
import { asHelper } from "./helpers.ts";
import { endsWith, setKeepsNodeAlive } from "./pipes.ts";
import { startStopwatch } from "./stopwatch.ts";

interface ShellCommand {
  /** The program and its arguments. */
  words: string[];
  cwd: string;
  /** Variables to add to the shell's own environment. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs: number;
  /** Aborting kills the command, as running out of time does. */
  signal?: AbortSignal;
}

export interface ShellResult {
  /** The exit status. Null if the command did not finish in time, or its shell was killed. */
  status: number | null;
  stdout: string;
  stderr: string;
}

const IDLE_MS = 10_000;

export class ShellPool {
  readonly #env: NodeJS.ProcessEnv;
  readonly #idle: PooledShell[] = [];

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  async run(command: ShellCommand): Promise<ShellResult> {
    const shell = this.#take();
    const logEnd = logCommand(command.words, command.cwd);
    const result = await shell.run(command);
    logEnd(result.status);
    this.#idle.push(shell);
    return result;
  }

  #take(): PooledShell {
    let shell = this.#idle.pop();
    while (shell && !shell.alive) shell = this.#idle.pop();
    return shell ?? new PooledShell(this.#env);
  }
}

/**
 * A shell that runs one command at a time. While idle it does not keep Node running, and it exits
 * after `IDLE_MS`.
 */
class PooledShell {
  alive = true;
  readonly #child;
  /** Printed after each command's output. Random, so that no command can print it by chance. */
  readonly #endMarker = randomBytes(12).toString("hex");
  readonly #stdout: Buffer[] = [];
  readonly #stderr: Buffer[] = [];
  #onChange = () => {};
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    // The shell is detached from the terminal, so that Ctrl-C reaches proctor alone and no command
    // can wait at a passphrase prompt.
    this.#child = asHelper(spawn("/bin/sh", [], { cwd: "/", env, detached: true }));
    const { stdin, stdout, stderr } = this.#child;
    const ended = () => {
      this.alive = false;
      this.#onChange();
    };
    this.#child.on("error", ended).on("exit", ended);
    stdin.on("error", ignoring("writing to a shell that has ended"));
    stdout.on("data", (chunk) => this.#stdout.push(chunk) && this.#onChange());
    stderr.on("data", (chunk) => this.#stderr.push(chunk) && this.#onChange());
    setKeepsNodeAlive(this.#child, false);
  }

  run(command: ShellCommand): Promise<ShellResult> {
    // This comes first so that, if it throws, no timer is left to keep Node running.
    this.#send(command);
    // The shell does not keep Node running, so this timer has to.
    const kill = () => this.#kill();
    const stopStopwatch = startStopwatch((awakeMs) => awakeMs >= command.timeoutMs && kill());
    command.signal?.addEventListener("abort", kill);
    return new Promise((resolve) => {
      this.#onChange = () => {
        if (this.alive && !this.#hasFinished()) return;
        stopStopwatch();
        command.signal?.removeEventListener("abort", kill);
        this.#onChange = () => {};
        resolve(this.#collect());
      };
    });
  }

  #send(command: ShellCommand): void {
    clearTimeout(this.#idleTimer);
    // The braces make sure that a line which proctor's death cuts short is not run at all.
    this.#child.stdin.write(
      `{ ${scriptOf(command)}; printf '%03d${this.#endMarker}' $?; printf ${this.#endMarker} >&2; cd /; }\n`,
    );
  }

  #hasFinished(): boolean {
    return endsWith(this.#stdout, this.#endMarker) && endsWith(this.#stderr, this.#endMarker);
  }

  #collect(): ShellResult {
    const finished = this.#hasFinished();
    this.#idleTimer = setTimeout(() => this.#close(), IDLE_MS).unref();
    const [stdout = "", stderr = ""] = [this.#stdout, this.#stderr].map((chunks) =>
      Buffer.concat(chunks.splice(0)).toString(),
    );
    if (!finished) return { status: null, stdout, stderr };
    const end = -this.#endMarker.length;
    return {
      status: Number(stdout.slice(end - 3, end)),
      stdout: stdout.slice(0, end - 3),
      stderr: stderr.slice(0, end),
    };
  }

  /** Kills the shell's whole process group, since the command may have started other processes. */
  #kill(): void {
    if (this.#child.pid) sendSignal(-this.#child.pid, "SIGKILL");
    this.alive = false;
    this.#onChange();
  }

  #close(): void {
    this.alive = false;
    this.#child.stdin.end();
  }
}

/** The shell code that runs a program as `spawn` would. */
function scriptOf({ words, cwd, env = {}, input }: ShellCommand): string {
  const settings = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${quote(value)}`,
  );
  const line = [...settings, ...words.map(quote)].join(" ");
  if (line.includes("\0")) throw new TypeError("A command cannot hold a NUL character.");
  const withInput = input ? `${scriptToPrint(input)} | ${line}` : `${line} </dev/null`;
  return `cd -P ${quote(cwd)} && ${withInput}`;
}

/** Shell code that prints `text`. A shell word cannot hold a NUL, so printf's format adds those. */
function scriptToPrint(text: string): string {
  const parts = text.split("\0").map(quote);
  const last = `printf %s ${parts.pop()}`;
  return parts.length > 0 ? `{ printf '%s\\000' ${parts.join(" ")}; ${last}; }` : last;
}
