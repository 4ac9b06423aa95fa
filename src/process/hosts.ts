// Node takes longer to fork itself than a check such as `test -f` takes to run. So a check starts from a small shell,
// its host, which goes on to serve the next one if it is plain that this one left nothing alive.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setAwaited } from "./awaited.ts";
import type { Child, Program } from "./child.ts";
import { drain } from "./drain.ts";
import { type Mark, newMark } from "./marks.ts";
import { scriptOf } from "./script.ts";

/** For programs that have one owner, take no input, and only add to one environment. */
export class Hosts {
  readonly #env: NodeJS.ProcessEnv;
  #idle: Host[] = [];

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  readonly start = ({ command, args, cwd, env, owner }: Program): Promise<Child> => {
    // The shell's own `cd` changes PWD.
    const added = Object.entries(env).filter(
      ([name, value]) => name === "PWD" || value !== this.#env[name],
    );
    const script = scriptOf({ words: [command, ...args], cwd, env: Object.fromEntries(added) });
    this.#idle = this.#idle.filter(({ isAlive }) => isAlive);
    const host = this.#idle.pop() ?? new Host(this.#env, newMark(owner));
    return host.run(script, () => this.#idle.push(host));
  };

  async close(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map((host) => host.dismiss()));
  }
}

class Host {
  isAlive = true;
  readonly #mark: Mark;
  readonly #shell;
  readonly #exited: Promise<unknown>;
  #onExit: (ending: Awaited<Child["exited"]>) => void = () => {};
  #onClose = () => {};

  constructor(env: NodeJS.ProcessEnv, mark: Mark) {
    const shell = spawn("/bin/sh", [], {
      cwd: "/",
      env: { ...env, [mark.name]: mark.owner },
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    this.#mark = mark;
    this.#shell = shell;
    this.#exited = new Promise((resolve) => shell.on("exit", resolve));
    shell.on("close", () => this.#onClose());
    shell.on("exit", (code, signal) => {
      this.isAlive = false;
      this.#onExit([code, signal]);
    });
    if (shell.pid === undefined) return;
    (shell.stdio[3] as Readable)
      .on("error", () => {})
      .on("data", (status) => this.#onExit([Number(status), null]));
    // A script may clear up after itself with `kill 0`, which reaches its host too.
    shell.stdin.on("error", () => {}).write("trap : HUP INT TERM\n");
  }

  async run(script: string, onKept: () => void): Promise<Child> {
    const { pid, stdin, stdout, stderr } = this.#shell;
    if (pid === undefined) throw (await once(this.#shell, "error"))[0];
    setAwaited(this.#shell, true);
    // In braces, so that a line which proctor's death cuts short is not run at all.
    stdin.write(`{ ${script} 3>&-; echo $? >&3; cd /; }\n`);
    const keep = () => {
      for (const pipe of [stdout, stderr]) {
        drain(pipe);
        pipe.removeAllListeners("data");
      }
      setAwaited(this.#shell, false);
      this.#onClose();
      onKept();
    };
    return {
      group: pid,
      mark: this.#mark,
      stdout,
      stderr,
      exited: new Promise((resolve) => {
        this.#onExit = resolve;
      }),
      closed: new Promise<void>((resolve) => {
        this.#onClose = resolve;
      }),
      host: { keep, dismiss: () => this.dismiss() },
    };
  }

  dismiss(): Promise<unknown> {
    setAwaited(this.#shell, true);
    this.#shell.kill("SIGKILL");
    return this.#exited;
  }
}
