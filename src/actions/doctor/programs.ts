// Finds out for `doctor` whether a program exists and answers.
import { messageOf } from "../../errors.ts";
import { Capture } from "../../process/capture.ts";
import { runProcess, succeeded } from "../../process/run.ts";
import { oneLine } from "../../text/clip.ts";

const LIMIT_SECONDS = 10;

/** The first line that a program prints, or why it did not answer. */
export async function firstLineOf(
  command: string,
  args: string[],
  cwd: string,
): Promise<{ answered: boolean; text: string }> {
  const [stdout, stderr] = [new Capture(4096, 0), new Capture(4096, 0)];
  try {
    const result = await runProcess({
      command,
      args,
      cwd,
      env: process.env,
      owner: "doctor",
      timeoutMs: LIMIT_SECONDS * 1000,
      onStdout: stdout.write,
      onStderr: stderr.write,
    });
    if (result.stopped) return { answered: false, text: `no answer in ${LIMIT_SECONDS}s` };
    const [line = ""] = (stdout.text().trim() || stderr.text().trim()).split("\n");
    return {
      answered: succeeded(result),
      text: oneLine(line, 120) || `exit ${result.exitCode ?? result.exitSignal}`,
    };
  } catch (error) {
    return { answered: false, text: messageOf(error) };
  }
}

/**
 * The first word of a shell command, if the shell cannot find that program. Null if it is found, or
 * if the command is too complex to tell.
 */
export async function missingProgram(command: string, cwd: string): Promise<string | null> {
  const program = command.match(/^([\w./][\w./+-]*)(?:\s|$)/)?.[1];
  if (!program) return null;
  return (await firstLineOf("/bin/sh", ["-c", 'command -v "$0"', program], cwd)).answered
    ? null
    : program;
}
