// Describes how an agent's process failed: it could not start, stalled, timed out or crashed.
import { codeOf } from "../errors.ts";
import { Capture } from "../process/capture.ts";
import type { ProcessResult } from "../process/run.ts";
import type { AgentFailure } from "../rules/claims.ts";
import { formatDuration } from "../text/duration.ts";
import { printable } from "../text/printable.ts";
import type { Job } from "./agent.ts";

const KEPT_BYTES = 4096;
const SHOWN_CHARS = 300;

/** The end of what an agent printed, for quoting in a message. */
export class LastOutput {
  readonly #tail = new Capture(0, KEPT_BYTES);

  write(data: Buffer | string): void {
    this.#tail.write(typeof data === "string" ? Buffer.from(data.slice(-KEPT_BYTES)) : data);
  }

  /** The end of the output as one short line. Empty if nothing was printed. */
  text(): string {
    const line = printable(this.#tail.bytes().subarray(-KEPT_BYTES).toString())
      .trim()
      .replace(/\s+/g, " ");
    return line.length > SHOWN_CHARS ? `…${line.slice(-SHOWN_CHARS)}` : line;
  }
}

/** The failure for a `command` that could not be started. Any other error is rethrown. */
export function failureToStart(command: string, error: unknown): AgentFailure {
  if (!(error instanceof Error && "syscall" in error && String(error.syscall).startsWith("spawn")))
    throw error;
  return {
    kind: "crashed",
    message: `${command} could not be started (${codeOf(error)}); reinstall it.`,
    unanswered: true,
  };
}

/** The failure shown by how the process exited, whatever the agent said. Null for a clean exit. */
export function failureOfExit(
  result: ProcessResult,
  limits: Job["limits"],
  lastOutput: string,
): AgentFailure | null {
  const failure = (kind: AgentFailure["kind"], what: string): AgentFailure => ({
    kind,
    message: lastOutput
      ? `The agent ${what}; its last output was: ${lastOutput}`
      : `The agent ${what}, with no output.`,
    ...(lastOutput === "" && { silent: true }),
  });
  if (result.stopped === "stall")
    return failure("stalled", `stalled: it was silent for ${formatDuration(limits.stallMs)}`);
  if (result.stopped === "timeout")
    return failure("timed-out", `timed out after ${formatDuration(limits.timeoutMs)}`);
  if (result.stopped === "aborted") return failure("crashed", "was stopped");
  if (result.exitSignal) return failure("crashed", `was ended by ${result.exitSignal}`);
  return result.exitCode === 0 ? null : failure("crashed", `exited with status ${result.exitCode}`);
}
