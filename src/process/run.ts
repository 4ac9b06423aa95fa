// Runs agents, checks and other outside programs within time limits, and ends all that they start.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { ignoring, logChild } from "../debug.ts";
import { asOutsideProgram } from "./activity.ts";
import { settlesWithin } from "./deadline.ts";
import { trackTree } from "./end.ts";
import { withoutForgeTokens } from "./forge-tokens.ts";
import { withScriptInParts } from "./long-script.ts";
import { MARK_DESCRIPTOR, newMark, openMarkFile, type ProcessMark } from "./marks.ts";
import { startStopwatch } from "./stopwatch.ts";

export interface ProcessSpec {
  command: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Variables that the program is given on purpose. Any other that holds a forge's token is unset. */
  granted?: string[];
  /**
   * The run that the process belongs to, so that it can be found after a crash. See `ProcessMark`.
   */
  owner: string;
  /** The process's standard input, which is closed at the end of this text or stream. */
  input?: string | Readable;
  /** Receives the process's standard output. A slow stream slows the process down. */
  output?: Writable;
  timeoutMs: number;
  /** How long the process may go without printing anything. */
  stallMs?: number;
  signal?: AbortSignal;
  /** True if `command` wraps the real program, and would answer SIGTERM by killing it outright. */
  wrapper?: boolean;
  /**
   * Asks the program to stop through its own protocol. Signals follow once this settles, or after
   * `WIND_UP_MS`.
   */
  windUp?: () => Promise<unknown>;
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (chunk: Buffer) => void;
  /** Called if the program exited by itself and left processes running, once those are ended. */
  onLeftovers?: () => void;
}

export interface ProcessResult {
  /** Why proctor ended the process, or null if it ended by itself. */
  stopped: "timeout" | "stall" | "aborted" | null;
  /** Null if a signal ended the process. */
  exitCode: number | null;
  exitSignal: string | null;
  durationMs: number;
}

/** How long to wait for the output pipes to close. A process that escaped could hold them open. */
const PIPE_CLOSE_MS = 1000;
const WIND_UP_MS = 2000;

/** Runs a program within its limits. When this resolves, nothing that it started is still alive. */
export function runProcess(spec: ProcessSpec): Promise<ProcessResult> {
  return asOutsideProgram(() => supervise(spec));
}

async function supervise(spec: ProcessSpec): Promise<ProcessResult> {
  if (spec.signal?.aborted)
    return { stopped: "aborted", exitCode: null, exitSignal: null, durationMs: 0 };
  const began = performance.now();
  const mark = newMark(spec.owner);
  const child = startInOwnGroup(spec, mark);
  const group = child.pid;
  if (group === undefined) throw (await once(child, "error"))[0];
  const [exited, closed] = [once(child, "exit"), once(child, "close")];
  child.stdin.on("error", ignoring("writing to a program that need not read its input"));
  if (typeof spec.input === "object") spec.input.pipe(child.stdin);
  else if (spec.input) child.stdin.end(spec.input);
  else child.stdin.end();
  if (spec.output) child.stdout.pipe(spec.output);

  const end = trackTree(group, mark, spec.wrapper ? group : undefined);
  let stopped: ProcessResult["stopped"] = null;
  let ending: Promise<unknown> | undefined;
  const stop = (why: ProcessResult["stopped"]) => {
    stopped ??= why;
    ending ??= spec.windUp
      ? settlesWithin(Promise.race([spec.windUp(), exited]), WIND_UP_MS).then(end)
      : end();
  };

  let hasNewOutput = false;
  let lastOutputAtMs = 0;
  let listenerError: unknown;
  const listen = (listener?: (chunk: Buffer) => void) => (chunk: Buffer) => {
    hasNewOutput = true;
    try {
      if (!listenerError) listener?.(chunk);
    } catch (error) {
      listenerError = error; // A full disk, say. The error is thrown once the process has ended.
      stop("aborted");
    }
  };
  child.stdout.on("data", listen(spec.onStdout));
  child.stderr.on("data", listen(spec.onStderr));

  const stopStopwatch = startStopwatch((awakeMs) => {
    if (hasNewOutput) lastOutputAtMs = awakeMs;
    hasNewOutput = false;
    if (awakeMs >= spec.timeoutMs) stop("timeout");
    else if (spec.stallMs !== undefined && awakeMs - lastOutputAtMs >= spec.stallMs) stop("stall");
  });
  const abort = () => stop("aborted");
  spec.signal?.addEventListener("abort", abort);

  const [exitCode, exitSignal] = await exited;
  const durationMs = Math.round(performance.now() - began);
  stopStopwatch();
  spec.signal?.removeEventListener("abort", abort);
  if (ending) await ending;
  else if ((await end()) > 0) spec.onLeftovers?.();

  const closePipes = setTimeout(() => {
    child.stdout.destroy();
    child.stderr.destroy();
  }, PIPE_CLOSE_MS);
  await closed;
  clearTimeout(closePipes);
  if (listenerError) throw listenerError;
  return { stopped, exitCode, exitSignal, durationMs };
}

/** The process group and the mark are the two ways to find all that a program goes on to start. */
function startInOwnGroup(spec: ProcessSpec, mark: ProcessMark) {
  const { command, args, cwd } = spec;
  const env = withoutForgeTokens(spec.env, spec.granted);
  const marked = { ...env, [mark.name]: mark.owner };
  const markFile = openMarkFile(mark);
  const stdio: (number | "pipe" | "ignore")[] = ["pipe", "pipe", "pipe"];
  if (markFile !== null)
    stdio.push(...Array(MARK_DESCRIPTOR - stdio.length).fill("ignore"), markFile);
  try {
    const child = spawn(command, withScriptInParts(args), {
      cwd,
      env: marked,
      detached: true,
      stdio,
    });
    return logChild(child as ChildProcessWithoutNullStreams, cwd);
  } finally {
    if (markFile !== null) closeSync(markFile);
  }
}

export function succeeded(result: ProcessResult): boolean {
  return result.stopped === null && result.exitCode === 0;
}
