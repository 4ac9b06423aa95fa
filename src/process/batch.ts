import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { ignoring } from "../debug.ts";
import { sendSignal } from "./end.ts";
import { endsWith, setKeepsNodeAlive } from "./pipes.ts";

const IDLE_MS = 10_000;

/** The program's answer to a request, or else the reason why the program ended without one. */
type BatchReply = { answer: string } | { fault: string };

interface PendingRequest {
  ending: string;
  stdout: Buffer[];
  stderr: Buffer[];
  resolve(reply: BatchReply): void;
}

/**
 * A program that stays up to answer requests, one at a time. It starts when needed, and ends if it
 * is left idle.
 */
export class BatchProcess {
  readonly #spawn: () => ChildProcessWithoutNullStreams;
  #child: ChildProcessWithoutNullStreams | undefined;
  #pending: PendingRequest | undefined;
  #latest: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(spawn: () => ChildProcessWithoutNullStreams) {
    this.#spawn = spawn;
  }

  /**
   * Sends `request`, and reads until the program prints `ending`, which must not occur within the
   * answer.
   */
  ask(request: string, ending: string): Promise<BatchReply> {
    const reply = this.#latest.then(() => this.#send(request, ending));
    this.#latest = reply.catch(() => {}); // The caller awaits `reply`, and gets the error.
    return reply;
  }

  /** Kills the program's process group, which fails the request that it is working on. */
  kill(): void {
    if (this.#child?.pid) sendSignal(-this.#child.pid, "SIGKILL");
  }

  async #send(request: string, ending: string): Promise<BatchReply> {
    clearTimeout(this.#idleTimer);
    this.#child ??= this.#start();
    const child = this.#child;
    setKeepsNodeAlive(child, true);
    const reply = await new Promise<BatchReply>((resolve) => {
      this.#pending = { ending, stdout: [], stderr: [], resolve };
      child.stdin.write(request);
    });
    this.#pending = undefined;
    setKeepsNodeAlive(child, false);
    this.#idleTimer = setTimeout(() => this.#close(), IDLE_MS).unref();
    return reply;
  }

  #start(): ChildProcessWithoutNullStreams {
    const child = this.#spawn();
    const ended = (error?: Error) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      const { stderr = [], resolve } = this.#pending ?? {};
      resolve?.({
        fault: error?.message ?? (Buffer.concat(stderr).toString() || "it ended unexpectedly"),
      });
    };
    child.on("error", ended).on("close", () => ended());
    child.stdin.on("error", ignoring("writing to a program that has ended"));
    child.stderr.on("data", (chunk) => this.#pending?.stderr.push(chunk));
    child.stdout.on("data", (chunk) => this.#receive(chunk));
    return child;
  }

  #receive(chunk: Buffer): void {
    if (!this.#pending) return;
    const { ending, stdout, resolve } = this.#pending;
    stdout.push(chunk);
    if (endsWith(stdout, ending))
      resolve({ answer: Buffer.concat(stdout).toString().slice(0, -ending.length) });
  }

  #close(): void {
    this.#child?.stdin.end();
    this.#child = undefined;
  }
}
