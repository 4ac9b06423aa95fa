// In GitHub Actions, a process can control its job by printing commands and by writing to files
// named in its environment. This file keeps plans, agents and checks from doing either.
import { appendFileSync, statSync } from "node:fs";
import { messageOf } from "../errors.ts";

const JOB_CONTROL_FILES = [
  "GITHUB_STEP_SUMMARY",
  "GITHUB_ENV",
  "GITHUB_OUTPUT",
  "GITHUB_PATH",
  "GITHUB_STATE",
];
/** GitHub drops the whole of a step's summary if it is larger. */
const SUMMARY_BYTES = 1024 * 1024;
const LEAST_SUMMARY_BYTES = 16 * 1024;

let summaryFile: string | undefined;

export function protectActionsJob(): void {
  summaryFile = process.env.GITHUB_STEP_SUMMARY;
  for (const name of JOB_CONTROL_FILES) delete process.env[name];
  if (process.env.GITHUB_ACTIONS !== "true") return;
  // Commands are escaped in all output. GitHub's own `::stop-commands::` line would corrupt JSON
  // output, and could not cover stdout and stderr in order.
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
    stream.write = (chunk: unknown, ...rest: unknown[]) =>
      write(typeof chunk === "string" ? withoutCommands(chunk) : chunk, ...rest);
  }
}

/**
 * Breaks up the runner's commands: `::` at the start of a line, and `##[` anywhere. JSON text keeps
 * its meaning.
 */
function withoutCommands(text: string): string {
  return text.replace(/((?:^|[\r\n])[^\S\r\n]*:):/g, "$1 :").replaceAll("##[", "##\\u005b");
}

/**
 * Appends Markdown to the job's page in GitHub Actions, and does nothing elsewhere. A failure to
 * write is reported, and does not fail the command.
 */
export async function addToJobSummary(
  render: (maxBytes: number) => Promise<string>,
): Promise<void> {
  if (!summaryFile) return;
  try {
    const room = SUMMARY_BYTES - (statSync(summaryFile, { throwIfNoEntry: false })?.size ?? 0) - 1;
    if (room < LEAST_SUMMARY_BYTES) throw new Error("this step's summary is full");
    appendFileSync(summaryFile, `\n${await render(room)}`);
  } catch (error) {
    console.error(`Nothing was added to the job's page: ${messageOf(error)}.`);
  }
}
