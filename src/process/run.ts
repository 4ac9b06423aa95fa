import { type Child, fork, type Program, type Starter } from "./child.ts";
import { endTree, isInTree } from "./end.ts";
import { startStopwatch } from "./stopwatch.ts";
import { type ProcessEntry, processTable } from "./table.ts";

export interface ProcessSpec extends Program {
  timeoutMs: number;
  /** How long it may print nothing. */
  stallMs?: number;
  signal?: AbortSignal;
  /** It only wraps the real program, and would kill that outright if it were itself asked to end. */
  wrapper?: boolean;
  /** Asks it to stop in its own protocol. Signals follow once this settles, or after `WIND_UP_MS`. */
  windUp?: () => Promise<unknown>;
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (chunk: Buffer) => void;
}

export interface ProcessResult {
  /** Why proctor ended it, or null if it ended by itself. */
  stopped: "timeout" | "stall" | "aborted" | null;
  /** Null if a signal ended it. */
  exitCode: number | null;
  exitSignal: string | null;
  durationMs: number;
}

/** How long a pipe may stay open, held by a process that could not be found, once the rest have ended. */
const DRAIN_MS = 1000;
const WIND_UP_MS = 2000;

/** Runs a program within its limits. When this resolves, nothing that it started is still alive. */
export async function runProcess(spec: ProcessSpec, start: Starter = fork): Promise<ProcessResult> {
  if (spec.signal?.aborted)
    return { stopped: "aborted", exitCode: null, exitSignal: null, durationMs: 0 };
  const began = performance.now();
  const newcomers = processTable.watch();
  const child = await start(spec);
  const { group, mark, exited, closed, host } = child;
  const end = async () => {
    await host?.dismiss();
    await endTree(group, mark, spec.wrapper ? group : undefined);
  };

  let stopped: ProcessResult["stopped"] = null;
  let ending: Promise<unknown> | undefined;
  const stop = (why: ProcessResult["stopped"]) => {
    stopped ??= why;
    ending ??= spec.windUp ? firstOf([spec.windUp(), exited], WIND_UP_MS).then(end) : end();
  };

  let heard = false;
  let heardAtMs = 0;
  let listenerFault: unknown;
  const listen = (listener?: (chunk: Buffer) => void) => (chunk: Buffer) => {
    heard = true;
    try {
      if (!listenerFault) listener?.(chunk);
    } catch (error) {
      listenerFault = error; // A full disk, say. It is thrown once the process has ended.
      stop("aborted");
    }
  };
  child.stdout.on("data", listen(spec.onStdout));
  child.stderr.on("data", listen(spec.onStderr));

  const stopStopwatch = startStopwatch((awakeMs) => {
    if (heard) heardAtMs = awakeMs;
    heard = false;
    if (awakeMs >= spec.timeoutMs) stop("timeout");
    else if (spec.stallMs !== undefined && awakeMs - heardAtMs >= spec.stallMs) stop("stall");
  });
  const abort = () => stop("aborted");
  spec.signal?.addEventListener("abort", abort);
  if (spec.signal?.aborted) abort();

  const [exitCode, exitSignal] = await exited;
  const durationMs = Math.round(performance.now() - began);
  stopStopwatch();
  spec.signal?.removeEventListener("abort", abort);
  if (!ending && leftNothing(child, newcomers())) host?.keep();
  else await (ending ?? end());

  const drain = setTimeout(() => {
    child.stdout.destroy();
    child.stderr.destroy();
  }, DRAIN_MS);
  await closed;
  clearTimeout(drain);
  if (listenerFault) throw listenerFault;
  return { stopped, exitCode, exitSignal, durationMs };
}

function leftNothing({ group, mark }: Child, newcomers: ProcessEntry[] | null): boolean {
  return newcomers?.every((entry) => entry.pid === group || !isInTree(entry, group, mark)) ?? false;
}

/** Resolves when one of `events` has settled, or `limitMs` has passed. */
function firstOf(events: Promise<unknown>[], limitMs: number): Promise<unknown> {
  let timer: NodeJS.Timeout;
  return new Promise((resolve) => {
    timer = setTimeout(resolve, limitMs);
    Promise.race(events).then(resolve, resolve);
  }).finally(() => clearTimeout(timer));
}

export function succeeded(result: ProcessResult): boolean {
  return result.stopped === null && result.exitCode === 0;
}
