// Runs the commands that talk to a forge, with no prompts and a time limit.
import { Interrupted, UserError } from "../errors.ts";
import { withoutGitLocation } from "../git/git.ts";
import { Capture } from "../process/capture.ts";
import { runProcess, succeeded } from "../process/run.ts";

const TIMEOUT_MS = { gh: 2 * 60_000, git: 30 * 60_000 };
const NO_PROMPTS_ENV = {
  GIT_TERMINAL_PROMPT: "0",
  GH_PROMPT_DISABLED: "1",
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
};

/** Runs `gh` or `git`, and resolves to its output. Throws a `UserError` if the command fails. */
export type CommandRunner = (
  command: "gh" | "git",
  args: string[],
  input?: string,
) => Promise<string>;

/**
 * Git is not run through the `Git` class, which turns hooks off: a push must run the person's own
 * hooks, such as the one that uploads LFS files.
 */
export function commandRunner(cwd: string, signal: AbortSignal): CommandRunner {
  return async (command, args, input) => {
    const [stdout, stderr] = [new Capture(64 << 20, 0), new Capture(500, 1500)];
    const result = await runProcess({
      command,
      args,
      input,
      signal,
      cwd,
      owner: "pull-request",
      timeoutMs: TIMEOUT_MS[command],
      env: { ...withoutGitLocation(process.env), ...NO_PROMPTS_ENV },
      onStdout: stdout.write,
      onStderr: stderr.write,
    });
    if (succeeded(result)) return stdout.text().trim();
    if (signal.aborted) throw new Interrupted();
    const cause = result.stopped
      ? "it did not finish in time"
      : stderr.text().trim() || `exit ${result.exitCode}`;
    throw new UserError(
      `${command} ${args.slice(0, command === "gh" ? 2 : 1).join(" ")} failed: ${cause}`,
    );
  };
}
