// Node takes several milliseconds to fork itself, and a small shell a fraction of one. Short commands of proctor's
// own, of which a step needs a dozen, therefore go through shells that stay up.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { quote } from "../text/shell.ts";
import { sendSignal } from "./end.ts";

export interface ShellCommand {
  words: string[];
  cwd: string;
  /** Added to the shells' own environment. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs: number;
}

export interface ShellResult {
  /** Null if it did not finish in time, or its shell was killed. */
  status: number | null;
  stdout: string;
  stderr: string;
}

const IDLE_MS = 10_000;

export class Shells {
  readonly #env: NodeJS.ProcessEnv;
  readonly #idle: Shell[] = [];

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  async run(command: ShellCommand): Promise<ShellResult> {
    let shell = this.#idle.pop();
    while (shell && !shell.alive) shell = this.#idle.pop();
    shell ??= new Shell(this.#env);
    const result = await shell.run(command);
    this.#idle.push(shell);
    return result;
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
    clearTimeout(this.#retirement);
    const { pid, stdin } = this.#child;
    // The whole group, since the command may have started others. This timer is also what keeps Node waiting.
    const limit = setTimeout(() => pid && sendSignal(-pid, "SIGKILL"), command.timeoutMs);
    // In braces, so that a line which proctor's death cuts short is not run at all.
    stdin.write(`{ ${script(command)}; printf '%03d${this.#mark}' $?; printf ${this.#mark} >&2; cd /; }\n`);

    return new Promise((resolve) => {
      this.#onChange = () => {
        const finished = this.#isClosed(this.#stdout) && this.#isClosed(this.#stderr);
        if (!finished && this.alive) return;
        clearTimeout(limit);
        this.#onChange = () => {};
        this.#retirement = setTimeout(() => this.#retire(), IDLE_MS).unref();
        const [stdout = "", stderr = ""] = [this.#stdout, this.#stderr].map((chunks) =>
          Buffer.concat(chunks.splice(0)).toString(),
        );
        if (!finished) return resolve({ status: null, stdout, stderr });
        const end = -this.#mark.length;
        resolve({
          status: Number(stdout.slice(end - 3, end)),
          stdout: stdout.slice(0, end - 3),
          stderr: stderr.slice(0, end),
        });
      };
    });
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
