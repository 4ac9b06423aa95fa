import type { ChildProcessWithoutNullStreams as Speaker } from "node:child_process";
import { setAwaited } from "./awaited.ts";
import { endsWith } from "./ends-with.ts";

const IDLE_MS = 10_000;

/** What the program printed before the ending, or else why it ended. */
export type Reply = { answer: string } | { fault: string };

interface Exchange {
  ending: string;
  stdout: Buffer[];
  stderr: Buffer[];
  resolve(reply: Reply): void;
}

/** A program that stays up to answer requests, one at a time. It starts when needed, and ends if it is left idle. */
export class BatchProcess {
  readonly #spawn: () => Speaker;
  #child: Speaker | undefined;
  #exchange: Exchange | undefined;
  #latest: Promise<unknown> = Promise.resolve();
  #retirement: NodeJS.Timeout | undefined;

  constructor(spawn: () => Speaker) {
    this.#spawn = spawn;
  }

  /** `ending` closes the answer, and must not occur within it. */
  ask(request: string, ending: string): Promise<Reply> {
    const reply = this.#latest.then(() => this.#send(request, ending));
    this.#latest = reply.catch(() => {});
    return reply;
  }

  async #send(request: string, ending: string): Promise<Reply> {
    clearTimeout(this.#retirement);
    this.#child ??= this.#start();
    const child = this.#child;
    setAwaited(child, true);
    const reply = await new Promise<Reply>((resolve) => {
      this.#exchange = { ending, stdout: [], stderr: [], resolve };
      child.stdin.write(request);
    });
    this.#exchange = undefined;
    setAwaited(child, false);
    this.#retirement = setTimeout(() => this.#retire(), IDLE_MS).unref();
    return reply;
  }

  #start(): Speaker {
    const child = this.#spawn();
    const ended = (error?: Error) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      const { stderr = [], resolve } = this.#exchange ?? {};
      resolve?.({
        fault: error?.message ?? (Buffer.concat(stderr).toString() || "it ended unexpectedly"),
      });
    };
    child.on("error", ended).on("close", () => ended());
    child.stdin.on("error", () => {});
    child.stderr.on("data", (chunk) => this.#exchange?.stderr.push(chunk));
    child.stdout.on("data", (chunk) => this.#hear(chunk));
    return child;
  }

  #hear(chunk: Buffer): void {
    if (!this.#exchange) return;
    const { ending, stdout, resolve } = this.#exchange;
    stdout.push(chunk);
    if (endsWith(stdout, ending))
      resolve({ answer: Buffer.concat(stdout).toString().slice(0, -ending.length) });
  }

  #retire(): void {
    this.#child?.stdin.end();
    this.#child = undefined;
  }
}
